import { type Data, Type } from 'apache-arrow';
import { type CellText, cellText } from './cell-text.ts';

export interface JsonStyle {
  quotesInt64: boolean;
  floatText(float32: number): string;
}

export function isNull(data: Data, row: number): boolean {
  return data.typeId === Type.Null || (data.nullCount > 0 && !data.getValid(row));
}

export function isNested({ typeId, children }: Data): boolean {
  return children.length > 0 || typeId === Type.Struct;
}

export function objectJson(names: readonly string[], columns: readonly Data[], style: JsonStyle): CellText {
  const keys = names.map((name) => JSON.stringify(name));
  const cells = columns.map((column) => cellJson(column, style));
  return (row) => `{${cells.map((cell, at) => `${keys[at]}:${cell(row)}`).join(',')}}`;
}

function listJson({ children, valueOffsets }: Data, style: JsonStyle): CellText {
  const item = cellJson(children[0], style);
  const start = (row: number): number => Number(valueOffsets[row]);
  return (row) => {
    const items: string[] = [];
    for (let at = start(row), end = start(row + 1); at < end; at++) items.push(item(at));
    return `[${items.join(',')}]`;
  };
}

function valueJson(data: Data, style: JsonStyle): CellText {
  const { typeId, type, children, values } = data;
  if (typeId === Type.Struct) {
    const names = type.children.map(({ name }: { name: string }) => name);
    return objectJson(names, children, style);
  }
  if (isNested(data)) return listJson(data, style);
  const text = cellText(data, style.floatText);
  if (typeId === Type.Float) return (row) => text(row).replace(/^(NaN|-?Infinity)$/, '"$1"');
  const isInteger = [Type.Int, Type.Time, Type.Duration].includes(typeId);
  const isBare = typeId === Type.Bool || (isInteger && !(style.quotesInt64 && values.BYTES_PER_ELEMENT === 8));
  return isBare ? text : (row) => JSON.stringify(text(row));
}

/** Any cell as JSON, nulls included. A map is a list of its entries, and a float that is not finite is a string. */
export function cellJson(data: Data, style: JsonStyle): CellText {
  const value = valueJson(data, style);
  return (row) => (isNull(data, row) ? 'null' : value(row));
}

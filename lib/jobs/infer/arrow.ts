import { isUtf8 } from 'node:buffer';
import type { RecordBatch, Vector } from 'apache-arrow';
import { type AnyType, isSupported, listFormat, TYPE } from '../../arrow/types.ts';
import { type SampledColumn, scalarRow } from './column.ts';

const SHAPE_BY_DEPTH = ['scalar', 'list', 'lists'] as const;

function leafOf(type: AnyType): SampledColumn['leaf'] {
  if (type.typeId === TYPE.dictionary) return leafOf(type.dictionary);
  if (type.typeId === TYPE.float) return 'float';
  return type.typeId === TYPE.int || type.typeId === TYPE.bool ? 'integer' : 'text';
}

function describeType(type: AnyType): Omit<SampledColumn, 'name' | 'rows'> {
  if (!isSupported(type)) {
    return {
      shape: 'scalar',
      leaf: 'text',
      obstacle: `its type, ${type}, cannot be read. Cast it to a number or text.`,
    };
  }
  if (type.typeId === TYPE.map) {
    const [key, value] = type.children[0].type.children;
    return { shape: 'map', leaf: leafOf(key.type), hasWeights: leafOf(value.type) !== 'text' };
  }
  let [inner, depth] = [type, 0];
  for (; listFormat(inner) !== undefined; depth++) inner = inner.children[0].type;
  return { shape: SHAPE_BY_DEPTH[depth], leaf: leafOf(inner) };
}

/** Bytes that are not text stand as a hex id. */
function textOf(value: unknown): string {
  if (value === null || value === undefined || Number.isNaN(value)) return '';
  if (value instanceof Uint8Array) {
    return isUtf8(value) ? Buffer.from(value).toString() : `0x${Buffer.from(value).toString('hex')}`;
  }
  return String(typeof value === 'boolean' ? Number(value) : value);
}

function rowOf(cell: unknown, shape: SampledColumn['shape']): string[][] {
  if (shape === 'scalar') return scalarRow(textOf(cell));
  const itemsOf = (list: unknown): unknown[] => [...((list ?? []) as Iterable<unknown>)];
  if (shape === 'lists') return itemsOf(cell).map((step) => itemsOf(step).map(textOf));
  return itemsOf(cell).map((item) => [textOf(shape === 'map' ? (item as unknown[])[0] : item)]);
}

/** The first `rows` rows of each column. */
export function arrowColumns(batch: RecordBatch, rows: number): SampledColumn[] {
  return batch.schema.fields.map(({ name, type }, place) => {
    const description = describeType(type);
    const vector = batch.getChildAt(place) as Vector;
    const length = description.obstacle === undefined ? Math.min(rows, batch.numRows) : 0;
    return {
      name,
      ...description,
      rows: Array.from({ length }, (_, row) => rowOf(vector.get(row), description.shape)),
    };
  });
}

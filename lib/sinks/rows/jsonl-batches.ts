import type { ArrayDescription } from '../../addon/arrow.ts';
import type { GivenColumn, RowField } from '../../addon/row-formats.ts';
import { checkAttached } from '../../arrow/attached.ts';
import { ArrayDescriber } from '../../arrow/describe.ts';
import { numbersData } from '../../arrow/lists.ts';
import type { Column } from '../column.ts';
import type { FormatWriter, Store, WholeBatch } from '../format-writer.ts';
import { openRowFormat } from './group-queue.ts';
import { rowFieldOf } from './row-fields.ts';
import { textQueue } from './row-writer.ts';

/** A column of one row. */
type Cell = [field: RowField, array: ArrayDescription];

const describer = new ArrayDescriber();

function listCell({ name, type, chunks }: Column): Cell {
  for (const chunk of chunks) checkAttached(chunk, { column: name });
  return [
    { name, kind: 'list', children: [rowFieldOf({ name, type })] },
    ['+c', 1, 0, undefined, [], chunks.map((chunk) => describer.describe(chunk))],
  ];
}

function objectCell(name: string, members: Cell[]): Cell {
  return [
    { name, kind: 'struct', children: members.map(([field]) => field) },
    ['+s', 1, 0, undefined, [], members.map(([, array]) => array)],
  ];
}

function cellsOf(object: object): Cell[] {
  return Object.entries(object).map(([name, value]): Cell => {
    if (value instanceof Float32Array || value instanceof Int32Array || value instanceof BigInt64Array) {
      const data = numbersData(value);
      return listCell({ name, type: data.type, chunks: [data] });
    }
    if (typeof value === 'object' && value !== null && !Array.isArray(value)) return objectCell(name, cellsOf(value));
    const json = Buffer.from(JSON.stringify(value) ?? 'null');
    return [{ name, kind: 'json', width: 4 }, ['u', 1, 0, undefined, [Int32Array.of(0, json.length), json]]];
  });
}

/** One line for each batch, with its fields: a table of one row. `kept` holds an array for each column. */
export function jsonlBatchWriter(store: Store, threads: number): FormatWriter<WholeBatch> {
  const queue = textQueue(store, threads);
  return {
    async write({ batch: { kept: _, ...fields }, kept }) {
      const cells = [...cellsOf(fields), ...(kept ? [objectCell('kept', kept.columns.map(listCell))] : [])];
      const format = openRowFormat({ format: 'jsonl', fields: cells.map(([field]) => field) });
      await queue.append(format, 1, () => cells.map(([, array]): GivenColumn => [array, 0, 0, 0]));
      await queue.send();
    },
    finish: () => queue.finish(),
    discard: () => queue.discard(),
  };
}

import type { BatchDescription } from '../../addon/arrow.ts';
import { isReadable } from '../../arrow/column-paths.ts';
import { type ArrowData, batchesOf, namesOf } from '../../arrow/data.ts';
import { placeIn } from '../../core/cached.ts';
import { BLOCK_ROWS, type Block, type OpenOptions, type Part, type Wanted } from '../part.ts';
import { describerFor, sampleOf } from './record-batches.ts';

/** The columns that may be read are described at once, so that any copy is made within the call that opened it. */
export function openTable(table: ArrowData, opening: OpenOptions, rowName = ''): Part {
  const describeAll = (columns: readonly string[]): BatchDescription[] => {
    const describer = describerFor(columns, opening);
    describer.check(table.schema);
    return batchesOf(table).map((batch) => describer.describe(batch));
  };
  const names = namesOf(table.schema);
  const lent = [...opening.featureColumns, ...opening.labelColumns].filter((name) =>
    isReadable(name, table.schema.fields),
  );
  const early = describeAll(lent);
  const pick = (description: BatchDescription, inputs: readonly string[]): BatchDescription => ({
    ...description,
    columns: inputs.map((name) => description.columns[placeIn(lent, name)]),
  });
  const describeWanted = ({ inputs, keptSchema }: Wanted): BatchDescription[] => {
    const isLent = inputs.every((name) => placeIn(lent, name) >= 0);
    const descriptions = isLent ? early.map((one) => pick(one, inputs)) : describeAll(inputs);
    if (keptSchema === undefined) return descriptions;
    const describer = describerFor([], opening);
    return batchesOf(table).map((batch, at) =>
      describer.withKept(descriptions[at], keptSchema.names, keptSchema.columnsIn(batch)),
    );
  };
  const described = new WeakMap<Wanted, BatchDescription[]>();
  const describe = (wanted: Wanted): BatchDescription[] => {
    const descriptions = described.get(wanted) ?? describeWanted(wanted);
    described.set(wanted, descriptions);
    return descriptions;
  };

  async function blocks(): Promise<Block[]> {
    const all: Block[] = [];
    let firstRow = 0;
    for (const [at, batch] of early.entries()) {
      for (let begin = 0; begin < batch.rows; begin += BLOCK_ROWS) {
        const rows = Math.min(BLOCK_ROWS, batch.rows - begin);
        const native = { firstRow: firstRow + begin, rowName };
        const split: Block['split'] = (wanted) => ({
          native,
          rows,
          isInMemory: true,
          data: () => [{ ...describe(wanted)[at], begin, rows: begin + rows }],
        });
        all.push({ rows, split });
      }
      firstRow += batch.rows;
    }
    return all;
  }

  return {
    columns: names,
    schema: table.schema,
    table: { data: table, rowName },
    identity: JSON.stringify([names, early.map(({ rows }) => rows)]),
    read(wanted) {
      const descriptions = describe(wanted);
      return [{ native: { rowName }, data: () => descriptions }];
    },
    blocks,
    sample: (rows) => sampleOf([table], rows),
  };
}

/** Each numbers its rows from 0, so its place tells their hashes apart. */
export function openTables(tables: readonly ArrowData[], opening: OpenOptions): Part[] {
  return tables.map((table, at) => openTable(table, opening, at === 0 ? '' : `table ${at}`));
}

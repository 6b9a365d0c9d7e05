import { Field, Int32, List, makeData, makeVector, Table } from 'apache-arrow';
import { createEncoder } from 'serrate';
import type { Case, Trial } from '../case.ts';
import { drainRows } from '../harness/drain.ts';
import { type Settings, scaled } from '../settings.ts';
import { atMostMore } from '../target.ts';

const VALUE_COUNTS = [200, 2000];
const MODES = ['eval', 'train'] as const;
/** Four windows of the most rows. */
const ROWS = 524_288;
/** Every split is the same table, so the input adds little to the peak. */
const SPLIT_ROWS = 1024;
/** Five windows of 128 MiB: one that fills, one that is mixed and its copy, one that is handed out, and slack. */
const MOST_EXTRA_MIB = 640;

const nameOf = (values: number, mode: string): string => `${values} values, ${mode}`;

function tableOf(values: number): Table {
  const child = makeData({ type: new Int32(), data: Int32Array.from({ length: SPLIT_ROWS * values }, (_, at) => at) });
  const valueOffsets = Int32Array.from({ length: SPLIT_ROWS + 1 }, (_, row) => row * values);
  const type = new List(new Field('item', new Int32()));
  return new Table({ history: makeVector(makeData({ type, length: SPLIT_ROWS, valueOffsets, child })) });
}

async function trialOf(values: number, mode: (typeof MODES)[number], settings: Settings): Promise<Trial> {
  const encoder = await createEncoder(
    { features: [{ name: 'history', kind: 'sparse', ids: { method: 'identity' } }] },
    { device: 'cpu', threads: settings.threads },
  );
  const table = tableOf(values);
  const splits = Math.ceil(scaled(ROWS, settings) / SPLIT_ROWS);
  const source = { splits: () => Array(splits).fill({ rows: SPLIT_ROWS }), read: () => [table] };
  return {
    rows: splits * SPLIT_ROWS,
    bytes: splits * SPLIT_ROWS * values * Int32Array.BYTES_PER_ELEMENT,
    warmUp: () => drainRows(encoder.batches(table, { mode })),
    run: () => drainRows(encoder.batches(source, { mode })),
  };
}

export const longRowsCase: Case<null> = {
  name: 'long-rows',
  summary: 'rows of many ids to batches, with the default shuffle window and in order, at two lengths',
  prepare: async () => null,
  entrants: VALUE_COUNTS.flatMap((values) =>
    MODES.map((mode) => ({ name: nameOf(values, mode), setUp: (_, settings) => trialOf(values, mode, settings) })),
  ),
  targets: VALUE_COUNTS.map((values) =>
    atMostMore(nameOf(values, 'train'), 'peakBytes', nameOf(values, 'eval'), MOST_EXTRA_MIB),
  ),
};

import { type Batch, loadEncoder } from 'serrate';
import type { Case, Trial } from '../case.ts';
import { type EventsWorkload, eventsWorkload, WHERE } from '../events/workload.ts';
import type { Digest } from '../harness/digest.ts';
import { drainRows } from '../harness/drain.ts';
import type { Settings } from '../settings.ts';
import { timesFastestPeer } from '../target.ts';

/** The peers' joins keep no order, so each value is weighted by its own row's `dwell`. */
async function digestOf(batches: AsyncIterable<Batch>): Promise<Digest> {
  const sums: Record<string, number> = {};
  const whole: string[] = [];
  for await (const { rows, dense, sparse, labels } of batches) {
    const denseAt = (row: number, key: number): number => dense.values[row * dense.keys.length + key];
    const add = (name: string, valueAt: (row: number) => number | bigint): void => {
      sums[name] ??= 0;
      for (let row = 0; row < rows; row++) sums[name] += Number(valueAt(row)) * (1 + denseAt(row, 0));
    };
    for (const [key, name] of dense.keys.entries()) add(name, (row) => denseAt(row, key));
    for (const [key, name] of sparse.keys.entries()) add(name, (row) => sparse.values[key * rows + row]);
    add('engaged', (row) => labels.engaged[row]);
    if (whole.length === 0) whole.push(...sparse.keys, 'engaged');
  }
  return { exact: Object.fromEntries(whole.map((name) => [name, String(sums[name])])), close: sums };
}

async function trialOf({ input, warmUp, encoder: folder }: EventsWorkload, settings: Settings): Promise<Trial> {
  const encoder = await loadEncoder(folder, { device: settings.device, threads: settings.threads });
  const open = (path: string) => encoder.batches(path, { where: WHERE });
  return {
    rows: input.rows,
    bytes: input.bytes,
    warmUp: () => drainRows(open(warmUp.path)),
    async run() {
      const loader = open(input.path);
      return (await drainRows(loader)) + loader.stats.filteredRows;
    },
    device: () => encoder.device,
    digest: () => digestOf(open(input.path)),
  };
}

export const eventsCase: Case<EventsWorkload> = {
  name: 'events',
  summary: 'a Parquet file of events to batches, with two joins, five expressions, a filter and a target statistic',
  prepare: eventsWorkload,
  entrants: [
    { name: 'serrate', setUp: trialOf },
    { name: 'polars', peer: true, python: 'events_recipe:with_polars' },
    { name: 'duckdb', peer: true, python: 'events_recipe:with_duckdb' },
  ],
  targets: [timesFastestPeer('serrate', { required: 3 })],
};

import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { buildHistories, createEncoder } from 'serrate';
import type { Case, Trial } from '../case.ts';
import type { Inputs } from '../data/input.ts';
import { seededRandom } from '../data/random.ts';
import { int64Data, keyOf, tableFile } from '../data/tables.ts';
import { Zipf } from '../data/zipf.ts';
import type { Digest } from '../harness/digest.ts';
import { peakResidentBytes } from '../harness/peak-memory.ts';
import { type Settings, scaled } from '../settings.ts';
import { boundOn } from '../target.ts';

interface Workload extends Inputs {
  maxLength: number;
}

const GIB = 2 ** 30;
const EVENTS = 50_000_000;
const LIMIT_BYTES = 2 * GIB;
const EVENTS_A_USER = 50;
/** One user has this share of the events, as a robot would. */
const ROBOT_SHARE = 0.05;
const ITEMS = 1_000_000;
const YEAR_SECONDS = 365 * 86_400;
const WARM_UP_EVENTS = 10_000;

async function writeEvents(settings: Settings): Promise<Workload> {
  const random = seededRandom(settings.seed);
  const items = new Zipf(ITEMS);
  const write = (name: string, events: number) => {
    const user = (): number => keyOf(random() < ROBOT_SHARE ? 0 : Math.ceil((random() * events) / EVENTS_A_USER));
    const columns = (rows: number[]) => ({
      user: int64Data(rows.map(user)),
      time: int64Data(rows.map(() => 1_700_000_000 + Math.floor(random() * YEAR_SECONDS))),
      item: int64Data(rows.map(() => keyOf(items.draw(random)))),
    });
    return tableFile(name, events, columns, settings, 'parquet');
  };
  const input = await write('events', scaled(EVENTS, settings));
  return { input, warmUp: await write('few-events', WARM_UP_EVENTS), maxLength: 200 };
}

/** Rows may come in any order, but not the items within one. peers/histories.py has its twin. */
async function digestOf(folder: string): Promise<Digest> {
  const ids = { method: 'identity', size: 2 ** 32 } as const;
  const encoder = await createEncoder({
    idType: 'int64',
    labels: [{ name: 'user', type: 'int64' }],
    features: [{ name: 'item_history', kind: 'sparse', sequence: {}, ids }],
  });
  let [rows, sum] = [0, 0];
  for await (const batch of encoder.batches(folder)) {
    const { values, offsets } = batch.sparse;
    for (let row = 0; row < batch.rows; row++, rows++) {
      const user = Number(batch.labels.user[row]);
      for (let at = offsets[row]; at < offsets[row + 1]; at++)
        sum = (sum + Math.imul(Number(values[at]) ^ user, at - offsets[row] + 1)) >>> 0;
    }
    batch.release();
  }
  return { exact: { rows: String(rows), items: String(sum) }, close: {} };
}

const POLL_MS = 50;

/** Gives the peak of the largest child so far, as Linux reports it while the child lives. */
function watchChildren(): () => number {
  let peakBytes = 0;
  subscribe('child_process', (message) => {
    const child = (message as { process: ChildProcess }).process;
    const timer = setInterval(() => {
      const kibibytes = /^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1] ?? 0;
      peakBytes = Math.max(peakBytes, 1024 * Number(kibibytes));
    }, POLL_MS);
    child.on('exit', () => clearInterval(timer));
  });
  return () => peakBytes;
}

/** Its peak is the sum of its own and that of DuckDB's process. */
async function serrateTrial({ input, warmUp, maxLength }: Workload, settings: Settings): Promise<Trial> {
  const { scratch, threads } = settings;
  process.env.TMPDIR = scratch;
  const out = join(scratch, 'histories');
  const memoryLimit = Math.max(2 ** 20, scaled(LIMIT_BYTES, settings));
  const options = { by: 'user', orderBy: 'time', maxLength, out, overwrite: true, threads, memoryLimit };
  const childPeakBytes = watchChildren();
  return {
    rows: input.rows,
    bytes: input.bytes,
    warmUp: () => buildHistories(warmUp.path, options),
    run: async () => (await buildHistories(input.path, options)).events,
    peakBytes: () => peakResidentBytes() + childPeakBytes(),
    digest: () => digestOf(out),
    async finish() {
      await rm(out, { recursive: true });
      return { "MiB in DuckDB's process": childPeakBytes() / 2 ** 20 };
    },
  };
}

export const historiesCase: Case<Workload> = {
  name: 'histories',
  summary: "each user's last 200 items, from Parquet to Parquet. Only Serrate has a memory limit",
  prepare: writeEvents,
  entrants: [
    { name: 'serrate', setUp: serrateTrial },
    { name: 'duckdb', peer: true, python: 'histories:with_duckdb' },
    { name: 'polars', peer: true, python: 'histories:with_polars' },
  ],
  targets: [
    boundOn(
      'serrate',
      { claim: 'peak memory of serrate', bound: 'at most', required: LIMIT_BYTES / GIB, unit: 'GiB' },
      ({ peakBytes }) => peakBytes.max / GIB,
    ),
  ],
};

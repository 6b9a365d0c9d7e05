import { availableParallelism } from 'node:os';
import { Table } from 'apache-arrow';
import { type Batch, type BatchesOptions, type DeviceBatch, loadEncoder } from 'serrate';
import type { NodeEntrant, Trial } from '../case.ts';
import { drainRows } from '../harness/drain.ts';
import { type Settings, STANDARD } from '../settings.ts';
import { exactDigest } from './exact-digest.ts';

/** Arrow rows in host memory, and how they become batches. */
export interface Job {
  encoder: string;
  table: Table;
  bytes: number;
  options: BatchesOptions;
  /** What rows/s counts, for so many input rows. */
  outputRows(inputRows: number): number;
}

export const ON_GPU = 'serrate on the GPU';
export const ON_CPU = 'serrate on all cores';

/** Of the standard run: long beside a loader's start and the clock's noise. Fewer rows get less. */
const TIMED_SECONDS = 1.5;
/** A tiny first pass must not lead to millions of them. */
const MOST_PASSES = 10_000;

/** How many passes fill the timed part, where one takes so long. */
export function passesFor(passSeconds: number, { rows }: Settings): number {
  return Math.min(MOST_PASSES, Math.ceil((TIMED_SECONDS * Math.min(1, rows / STANDARD.rows)) / passSeconds));
}

/** One loader reads the table several times over, as a GPU is through it once in a few hundredths of a second. */
async function passesTrial(job: Job, settings: Settings, side: 'cuda' | 'cpu'): Promise<Trial> {
  const isOnGpu = side === 'cuda';
  const encoder = await loadEncoder(job.encoder, {
    device: side,
    threads: isOnGpu ? settings.threads : availableParallelism(),
  });
  const batchesOf = (table: Table): AsyncIterable<Batch | DeviceBatch> =>
    encoder.batches(table, { ...job.options, output: isOnGpu ? 'device' : 'host' });
  const drain = (table: Table): Promise<number> => drainRows(batchesOf(table));

  // The first pass fills the pools of memory, so the second is the one to go by.
  await drain(job.table);
  const startMs = performance.now();
  await drain(job.table);
  const passes = passesFor((performance.now() - startMs) / 1000, settings);
  const repeated = new Table(Array.from({ length: passes }, () => job.table.batches).flat());
  return {
    rows: job.outputRows(repeated.numRows),
    bytes: passes * job.bytes,
    warmUp: async () => undefined,
    run: () => drain(repeated),
    device: isOnGpu ? () => encoder.device : undefined,
    digest: () => exactDigest(batchesOf(job.table)),
  };
}

/** The job to device batches, and to host batches on the CPU. `additions` replaces parts of the former's trial. */
export function gpuBesideCpu<Workload>(
  jobOf: (workload: Workload, settings: Settings) => Promise<Job>,
  additions?: (job: Job, trial: Trial, settings: Settings) => Promise<Partial<Trial>>,
): NodeEntrant<Workload>[] {
  return [
    {
      name: ON_GPU,
      async setUp(workload, settings) {
        const job = await jobOf(workload, settings);
        const trial = await passesTrial(job, settings, 'cuda');
        return { ...trial, ...(await additions?.(job, trial, settings)) };
      },
    },
    {
      name: ON_CPU,
      setUp: async (workload, settings) => passesTrial(await jobOf(workload, settings), settings, 'cpu'),
    },
  ];
}

import { availableParallelism } from 'node:os';
import { Table } from 'apache-arrow';
import { type Batch, type BatchesOptions, type DeviceBatch, loadEncoder } from 'serrate';
import type { NodeEntrant, Trial } from '../case.ts';
import { drainRows } from '../harness/drain.ts';
import { type Settings, STANDARD } from '../settings.ts';
import { exactDigest } from './exact-digest.ts';

/** Rows in a text file or in host memory, and how they become batches. */
export interface Job<Source extends string | Table = string | Table> {
  encoder: string;
  source: Source;
  rows: number;
  bytes: number;
  /** A pass reads the source once with each of these, as the ranks of a job would. */
  options: BatchesOptions[];
  /** Where the GPU's batches go. Default `device`. */
  output?: 'host';
  /** What rows/s counts, for so many input rows. */
  outputRows?(inputRows: number): number;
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

function repeated(source: string | Table, times: number): string[] | Table {
  if (typeof source === 'string') return Array(times).fill(source);
  return new Table(Array.from({ length: times }, () => source.batches).flat());
}

/** One loader reads the source several times over, as a GPU is through it once in a few hundredths of a second. */
export async function passesTrial(job: Job, settings: Settings, side: 'cuda' | 'cpu'): Promise<Trial> {
  const isOnGpu = side === 'cuda';
  const encoder = await loadEncoder(job.encoder, {
    device: side,
    threads: isOnGpu ? settings.threads : availableParallelism(),
  });
  const output = job.output ?? (isOnGpu ? 'device' : 'host');
  async function* batchesOf(times: number): AsyncIterable<Batch | DeviceBatch> {
    const source = repeated(job.source, times);
    for (const options of job.options) yield* encoder.batches(source, { ...options, output });
  }

  // The first pass counts the rows and fills the pools of memory, so the second is the one to go by.
  await drainRows(batchesOf(1));
  const startMs = performance.now();
  await drainRows(batchesOf(1));
  const passes = passesFor((performance.now() - startMs) / 1000, settings);
  return {
    rows: job.outputRows?.(passes * job.rows) ?? passes * job.rows,
    bytes: passes * job.bytes,
    warmUp: async () => undefined,
    run: () => drainRows(batchesOf(passes)),
    device: isOnGpu ? () => encoder.device : undefined,
    digest: () => exactDigest(batchesOf(1)),
  };
}

/** The job on the GPU, and to host batches on the CPU. `additions` replaces parts of the former's trial. */
export function gpuBesideCpu<Workload, OwnJob extends Job>(
  jobOf: (workload: Workload, settings: Settings) => Promise<OwnJob>,
  additions?: (job: OwnJob, trial: Trial, settings: Settings) => Promise<Partial<Trial>>,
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

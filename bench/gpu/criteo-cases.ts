// Criteo rows through the GPU, beside the CPU on all cores and the limit of copies over the bus.
import { join } from 'node:path';
import type { Table } from 'apache-arrow';
import { addon } from '../../lib/addon/addon.ts';
import { findGpu } from '../../lib/jobs/encoder/devices.ts';
import type { Case, Figures, Trial } from '../case.ts';
import { arrowInput, type EncodingWorkload, encodingWorkload, textInput } from '../criteo/workload.ts';
import { readArrowParts } from '../data/arrow-parts.ts';
import type { Input } from '../data/input.ts';
import { type Settings, SIMULATED } from '../settings.ts';
import { boundOn, resultOf, type Target } from '../target.ts';
import { gpuBesideCpu, type Job, ON_GPU, passesTrial } from './trial.ts';

/** A step of a large trainer. */
export const BATCH_SIZE = 65_536;
const RANKS = 2;
const IN_ORDER = 'serrate on the GPU, in file order';

/** Large enough to reach the link's limit, and together a third of a second of PCIe 5. */
const COPY_BYTES = 2 ** 28;
const COPIES = 64;
const COPY_LIMIT = 'GB/s of plain copies to the GPU';

export interface Form<Source extends string | Table = string | Table> {
  description: string;
  make(rows: number, settings: Settings): Promise<Input>;
  open(path: string): Promise<Source>;
}

export const TEXT: Form = { description: 'a Criteo text file', make: textInput, open: async (path) => path };
export const ARROW: Form<Table> = {
  description: 'a Criteo table in host memory',
  make: arrowInput,
  open: readArrowParts,
};

export async function criteoJob<Source extends string | Table>(
  form: Form<Source>,
  { encoder, input }: EncodingWorkload,
): Promise<Job<Source>> {
  const { path, rows, bytes } = input;
  return { encoder, source: await form.open(path), rows, bytes, options: [{ batchSize: BATCH_SIZE }] };
}

function measureCopies(): Figures {
  const seconds = addon().timeUploads(addon().openBackend(findGpu('cuda')), COPY_BYTES, COPIES);
  return { [COPY_LIMIT]: (COPY_BYTES * COPIES) / seconds / 1e9 };
}

async function withCopyLimit(_job: Job, trial: Trial): Promise<Partial<Trial>> {
  return { finish: async () => (trial.device?.() === SIMULATED ? undefined : measureCopies()) };
}

const SPEED_TARGETS = [
  boundOn(
    ON_GPU,
    { claim: 'speed on the GPU', bound: 'at least', required: 62, goal: 150, unit: 'M rows/s' },
    ({ rowsPerSecond }) => rowsPerSecond.median / 1e6,
  ),
  boundOn(
    ON_GPU,
    { claim: 'input bytes/s over the limit of copies to the GPU', bound: 'at least', required: 0.6 },
    ({ bytesPerSecond, figures }) => bytesPerSecond.median / 1e9 / figures[COPY_LIMIT].median,
  ),
];

const TRAIN_TARGET: Target = {
  claim: 'rows/s on the GPU over that in file order',
  bound: 'at least',
  required: 0.7,
  compare: (results) => ({
    value: resultOf(ON_GPU, results).rowsPerSecond.median / resultOf(IN_ORDER, results).rowsPerSecond.median,
  }),
};

export function inOrderCase(name: string, form: Form, output?: 'host'): Case<EncodingWorkload> {
  return {
    name,
    summary: `${form.description} to batches of ${BATCH_SIZE} rows that ${output ? 'return to the host' : 'stay on the device'}`,
    prepare: (settings) => encodingWorkload(form.make, settings),
    entrants: gpuBesideCpu(
      async (workload: EncodingWorkload) => ({ ...(await criteoJob(form, workload)), output }),
      withCopyLimit,
    ),
    targets: output ? [] : SPEED_TARGETS,
  };
}

export function trainCase(name: string, form: Form): Case<EncodingWorkload> {
  const trainJob = async (workload: EncodingWorkload, { scratch }: Settings): Promise<Job> => ({
    ...(await criteoJob(form, workload)),
    options: Array.from({ length: RANKS }, (_, index) => ({
      batchSize: BATCH_SIZE,
      mode: 'train',
      shard: { index, count: RANKS },
      index: join(scratch, 'gpu.index'),
    })),
  });
  const inOrder = async (workload: EncodingWorkload, settings: Settings): Promise<Trial> => ({
    ...(await passesTrial(await criteoJob(form, workload), settings, 'cuda')),
    digest: undefined,
  });
  return {
    name,
    summary: `${form.description} to shuffled batches that stay on the device, for each of ${RANKS} ranks in turn`,
    prepare: (settings) => encodingWorkload(form.make, settings),
    entrants: [...gpuBesideCpu(trainJob, withCopyLimit), { name: IN_ORDER, setUp: inOrder }],
    targets: [TRAIN_TARGET],
  };
}

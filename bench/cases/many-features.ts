import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Encoder, fit, inferSpec, loadEncoder, type Spec } from 'serrate';
import type { Case, NodeEntrant } from '../case.ts';
import { drainRows } from '../harness/drain.ts';
import { type Settings, scaled } from '../settings.ts';
import { atMostTimes } from '../target.ts';

const [FEW, MANY] = [2000, 20_000];
const ROWS = 20;
/** Ten times the work, and half as much again for the caches that it outgrows. */
const MOST_GROWTH = 15;

interface Job {
  file: string;
  spec: Spec;
  encoder: Encoder;
  folder: string;
}

const STEPS: Record<string, (job: Job) => Promise<unknown>> = {
  infer: ({ file }) => inferSpec(file),
  fit: ({ spec, file }) => fit(spec, file),
  'batches, keeping all': ({ encoder, file }) => drainRows(encoder.batches(file, { keep: 'all' })),
  'save and load': async ({ encoder, folder }) => {
    const path = join(await mkdtemp(join(folder, 'saved-')), 'encoder');
    await encoder.save(path);
    await loadEncoder(path);
  },
};

/** Every other column holds words, and the rest numbers. */
async function jobOf(count: number, { scratch, threads }: Settings): Promise<Job & { bytes: number }> {
  const names = Array.from({ length: count }, (_, at) => (at === 0 ? 'label' : `f${at}`));
  const lines = Array.from({ length: ROWS }, (_, row) => names.map((_, at) => (at % 2 ? `k${row % 5}` : row / 4)));
  const text = `${[names, ...lines].join('\n')}\n`;
  const folder = await mkdtemp(join(scratch, 'many-features-'));
  const file = join(folder, 'rows.csv');
  await writeFile(file, text);
  const spec: Spec = { features: names.map((name, at) => ({ name, kind: at % 2 ? 'sparse' : 'dense' })) };
  return { file, spec, folder, bytes: text.length, encoder: await fit(spec, file, { threads }) };
}

const nameOf = (step: string, count: number): string => `${step}, ${count === FEW ? 'a tenth of' : 'all'} the features`;

function entrantOf(step: string, count: number): NodeEntrant<null> {
  return {
    name: nameOf(step, count),
    async setUp(_, settings) {
      const features = Math.max(scaled(count, settings), 2);
      const job = await jobOf(features, settings);
      return {
        rows: ROWS * features,
        bytes: job.bytes,
        warmUp: async () => STEPS[step](await jobOf(2, settings)),
        run: () => STEPS[step](job).then(() => ROWS * features),
      };
    },
  };
}

export const manyFeaturesCase: Case<null> = {
  name: 'many-features',
  summary: 'each step on a few rows of very many features, at two sizes; a row here is one cell',
  prepare: async () => null,
  entrants: Object.keys(STEPS).flatMap((step) => [FEW, MANY].map((count) => entrantOf(step, count))),
  targets: Object.keys(STEPS).map((step) => atMostTimes(nameOf(step, MANY), 'seconds', nameOf(step, FEW), MOST_GROWTH)),
};

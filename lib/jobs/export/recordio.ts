import { z } from 'zod';
import { addon } from '../../addon/addon.ts';
import { fieldsOf } from '../../batch/fields.ts';
import type { Ids } from '../../batch/types.ts';
import { SerrateError, warn } from '../../core/error.ts';
import { readOptions } from '../../core/validation.ts';
import type { Model } from '../../plan/model.ts';
import { type Output, refusingMissing } from '../../plan/outputs.ts';
import { RecordFiles, type RecordRun } from '../../sinks/records/record-files.ts';
import { checkVectorShape, type VectorPart, vectorPartsOf, vectorsOf } from '../../sinks/records/recordio.ts';
import type { Source } from '../../spec/source.ts';
import type { Runtime } from '../encoder/runtime.ts';
import { ExportJob } from './job.ts';
import { type ExportedSplit, type ExportOptions, exportSchema, source } from './options.ts';
import { type RatingColumns, ratingsSpec } from './ratings.ts';
import { checkHasRows, type ExportSource, forEachBatch, openWithEncoder } from './reading.ts';

/** `customer`, `product` and `label` name the columns where there is no spec. */
export interface RecordIoOptions extends ExportOptions, RatingColumns {
  validate?: Source;
  test?: Source;
  /** Rows in each test file. Default 10,000. */
  chunk?: number;
}

export interface RecordIoExport {
  /** Named as SageMaker's hyperparameter is. */
  feature_dim: number;
  features: VectorPart[];
  train: ExportedSplit;
  validate?: ExportedSplit;
  test?: ExportedSplit;
  encoder?: string;
}

const SPLITS = ['train', 'validate', 'test'] as const;
const FILES = /^(train\/train|validate\/validate|test\/test_\d+)\.protobuf$/;
/** Rows are short, so batches are long. */
const BATCH_ROWS = 32768;

const column = z.string().min(1).optional();
const optionsSchema = exportSchema.extend({
  validate: source.optional(),
  test: source.optional(),
  chunk: z.int().min(1).default(10000),
  customer: column,
  product: column,
  label: column,
});

function asRating(output: Output): Output {
  const ifMissing = 'the value is missing. Correct the row.';
  const ifUnknown = 'is not an id, which is an integer from 0. Correct the row, or give a spec that numbers the keys.';
  return { ...refusingMissing(output, ifMissing, ifUnknown), ifLists: 'needs one value a row. Give a spec.' };
}

/** The largest id of each of those features in any split, plus one. */
async function measureTables(job: ExportJob, readings: ExportSource[], names: string[]): Promise<Map<string, number>> {
  const sizes = new Map(names.map((name) => [name, 1]));
  for (const reading of names.length === 0 ? [] : readings) {
    await forEachBatch(
      job,
      reading,
      BATCH_ROWS,
      (batch) => {
        for (const { name, values, offsets, output } of fieldsOf(batch, reading.plan)) {
          if (output.role !== 'sparse' || !sizes.has(name)) continue;
          const ids = values.subarray(offsets?.[0] ?? 0, offsets?.[batch.rows] ?? batch.rows) as Ids;
          sizes.set(name, Math.max(sizes.get(name) ?? 0, addon().largestId(ids) + 1));
        }
        batch.release();
      },
      { isQuiet: true },
    );
  }
  return sizes;
}

function withSizes(model: Model, sizes: Map<string, number>): Model {
  const features = model.spec.features.map((feature) =>
    sizes.has(feature.name)
      ? { ...feature, ids: { method: 'identity' as const, size: sizes.get(feature.name) } }
      : feature,
  );
  return { ...model, spec: { ...model.spec, features } };
}

async function writeSplit(
  job: ExportJob,
  split: string,
  reading: ExportSource,
  parts: VectorPart[],
  chunk: number,
): Promise<ExportedSplit> {
  const fileRows = split === 'test' ? chunk : Number.MAX_SAFE_INTEGER;
  const nameOf = (file: number): string => `${split}/${split === 'test' ? `test_${file}` : split}.protobuf`;
  let written = 0;
  const counts = await RecordFiles.write(job, false, (files) =>
    forEachBatch(job, reading, BATCH_ROWS, (batch) => {
      const vectors = vectorsOf(batch, reading.plan, parts);
      const runs: RecordRun[] = [];
      for (let firstRow = 0; firstRow < batch.rows; ) {
        const room = fileRows - (written % fileRows);
        const rows = Math.min(room, batch.rows - firstRow);
        const records = { ...vectors, firstRow, endRow: firstRow + rows };
        runs.push({ name: nameOf(Math.floor(written / fileRows)), records, isLast: rows === room });
        firstRow += rows;
        written += rows;
      }
      return files.add(batch, runs);
    }),
  );
  if (split === 'train') checkHasRows(reading, counts);
  if (written === 0) warn(`${split} has no rows, so it has no file.`);
  return {
    files: Array.from({ length: Math.ceil(written / fileRows) }, (_, file) => job.pathOf(nameOf(file))),
    ...counts,
  };
}

/** Writes RecordIO-protobuf for SageMaker's factorization machines. docs/export.md has the layout. */
export async function exportRecordIo(options: RecordIoOptions): Promise<RecordIoExport> {
  const settings = readOptions(optionsSchema, options);
  const hasSpec = (settings.spec ?? settings.encoder) !== undefined;
  const stray = (['customer', 'product', 'label'] as const).find((name) => hasSpec && settings[name] !== undefined);
  if (stray)
    throw new SerrateError('BAD_OPTION', `options.${stray}: has no effect beside a spec. Remove one of the two.`);
  const splits = SPLITS.filter((split) => settings[split] !== undefined);
  return ExportJob.run(
    settings,
    splits.map((split) => settings[split] as Source),
    FILES,
    async (job) => {
      const spec = hasSpec ? settings.spec : await ratingsSpec(job, settings.train, settings);
      const runtime = (await job.runtimeFor(spec)) as Runtime;
      const unsized = runtime.model.spec.features
        .filter(
          (feature) => feature.kind === 'sparse' && feature.ids.method === 'identity' && feature.ids.size === undefined,
        )
        .map(({ name }) => name);
      const readings: ExportSource[] = [];
      for (const split of splits) {
        const own = settings[split] as Source;
        if (unsized.length > 0) await job.makeRereadable(own);
        readings.push(
          await openWithEncoder(job, runtime, own, {
            isTraining: split === 'train',
            adapt: hasSpec ? (output) => output : asRating,
          }),
        );
      }
      const { plan } = readings[0];
      checkVectorShape(plan);
      const sizes = await measureTables(job, readings, unsized);
      const features = vectorPartsOf({
        ...plan,
        outputs: plan.outputs.map((output) => ({ ...output, tableSize: output.tableSize ?? sizes.get(output.name) })),
      });
      const savesEncoder = job.savesEncoder || unsized.length > 0;
      const saved = savesEncoder && { encoder: await job.saveEncoder(withSizes(runtime.model, sizes)) };
      const written: [string, ExportedSplit][] = [];
      for (const [at, split] of splits.entries())
        written.push([split, await writeSplit(job, split, readings[at], features, settings.chunk)]);
      const feature_dim = features.reduce((total, { size }) => total + size, 0);
      return { feature_dim, features, train: written[0][1], ...Object.fromEntries(written), ...saved };
    },
  );
}

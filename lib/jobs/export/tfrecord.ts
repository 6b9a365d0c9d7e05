import { z } from 'zod';
import type { Records } from '../../addon/records.ts';
import { SerrateError, warn } from '../../core/error.ts';
import { readOptions } from '../../core/validation.ts';
import { LARGEST_INT32 } from '../../ops/common.ts';
import { type Output, refusingMissing } from '../../plan/outputs.ts';
import { ExampleFeatures, isMultiValued } from '../../sinks/records/example-features.ts';
import { RecordFiles, type RecordRun } from '../../sinks/records/record-files.ts';
import { type SchemaFeature, schemaText } from '../../sinks/records/tf-schema.ts';
import { resolveSpec } from '../../spec/resolve.ts';
import type { Source } from '../../spec/source.ts';
import { completing } from '../../storage/contents.ts';
import type { Runtime } from '../encoder/runtime.ts';
import { isReadOnce } from '../loader/pass.ts';
import { countPassingRows } from '../loader/passing.ts';
import { checkExcluded, excluding, withoutExcluded } from './exclusion.ts';
import { ExportJob } from './job.ts';
import { type ExportedSplit, type ExportOptions, exportSchema, source } from './options.ts';
import { partitionInOrder, partitionRoundRobin } from './partitioner.ts';
import { checkHasRows, type ExportSource, forEachBatch, openWithEncoder } from './reading.ts';
import { openTyped } from './typed-columns.ts';

export interface TfRecordOptions extends ExportOptions {
  eval?: Source;
  /** Rows in each record. Default 4096. With 1, features may have several values. */
  prebatch?: number;
  /** Files for each split. Default 6. */
  parts?: number;
  /** Columns to leave out; with a spec, also features and labels. */
  exclude?: readonly string[];
  /** What becomes of the rows that fill no record. By default they are kept apart. */
  remainder?: 'keep' | 'drop' | 'error';
  gzip?: boolean;
}

/** `rows` are those in whole records. */
interface TfRecordSplit extends ExportedSplit {
  records: number;
  remainderRows: number;
  remainderFiles: string[];
  droppedRows: number;
}

export interface TfRecordExport {
  prebatch: number;
  train: TfRecordSplit;
  eval?: TfRecordSplit;
  features: SchemaFeature[];
  schema: string;
  encoder?: string;
}

/** As in Hadoop, whose part names these are. */
const PART_DIGITS = 5;
const SCHEMA_FILE = 'transformed_metadata/schema.pbtxt';
const FILES = /^((remainder\/)?(train|eval)\/part-r-\d+(\.gz)?|transformed_metadata\/schema\.pbtxt)$/;
/** About this many rows are encoded and serialised at a time, however few make a record. */
const BATCH_ROWS = 8192;

const optionsSchema = exportSchema.extend({
  eval: source.optional(),
  prebatch: z.int().min(1).max(LARGEST_INT32).default(4096),
  parts: z
    .int()
    .min(1)
    .max(10 ** PART_DIGITS)
    .default(6),
  exclude: z.array(z.string()).default([]),
  remainder: z.enum(['keep', 'drop', 'error']).default('keep'),
  gzip: z.boolean().default(false),
});

type Settings = z.output<typeof optionsSchema>;

const SEVERAL = 'has several values a row, and a prebatched record holds one. Set prebatch to 1, or exclude it.';

/** Makes an output refuse every row that has other than one value. */
function singleValued(output: Output): Output {
  if (output.role !== 'key' && isMultiValued(output))
    throw new SerrateError('BAD_OPTION', `"${output.name}" ${SEVERAL}`);
  if (output.role !== 'sparse') return output;
  const ifMissing = `the value is missing, and a prebatched record needs one in each row. Give "${output.name}" a "fill", or set prebatch to 1.`;
  return { ...refusingMissing(output, ifMissing), ifLists: SEVERAL };
}

async function openEncoded(
  job: ExportJob,
  runtime: Runtime,
  sources: Source[],
  { exclude, prebatch, spec: given }: Settings,
): Promise<ExportSource[]> {
  const { spec } = runtime.model;
  const { features, labels, unread } = excluding(spec, exclude);
  const adapt = (output: Output): Output | undefined =>
    output.role === 'label' && !labels.includes(output.name)
      ? undefined
      : prebatch === 1
        ? output
        : singleValued(output);
  const readings: ExportSource[] = [];
  for (const [at, own] of sources.entries())
    readings.push(await openWithEncoder(job, runtime, own, { isTraining: at === 0, features, unread, adapt }));
  checkExcluded(
    given === undefined ? spec : resolveSpec(given),
    readings.flatMap(({ parts }) => parts.flatMap(({ columns = [] }) => columns)),
    exclude,
  );
  return readings;
}

/** Undefined where it cannot be known in advance. */
async function countRows({ threads, settings }: ExportJob, { parts }: ExportSource): Promise<number | undefined> {
  if (isReadOnce(parts) || settings.onBadRow === 'skip') return undefined;
  return countPassingRows(parts, { index: settings.index, threads, signal: settings.signal });
}

function checkRemainder(split: string, rows: number, { prebatch, remainder }: Settings): void {
  if (rows === 0 || remainder !== 'error') return;
  const message = `${split} has ${rows} rows left over, which fill no record of ${prebatch}. Set remainder to "keep" or "drop".`;
  throw new SerrateError('BAD_DATA', message);
}

async function writeSplit(
  job: ExportJob,
  split: string,
  reading: ExportSource,
  features: ExampleFeatures,
  settings: Settings,
): Promise<TfRecordSplit> {
  const { prebatch, parts, remainder, gzip } = settings;
  const total = await countRows(job, reading);
  checkRemainder(split, (total ?? 0) % prebatch, settings);
  const partition =
    total === undefined ? partitionRoundRobin(parts) : partitionInOrder(Math.floor(total / prebatch), parts);
  const nameOf = (part: number): string =>
    `${split}/part-r-${String(part).padStart(PART_DIGITS, '0')}${gzip ? '.gz' : ''}`;
  const counts = await RecordFiles.write(job, gzip, (files) =>
    forEachBatch(job, reading, prebatch * Math.ceil(BATCH_ROWS / prebatch), (batch) => {
      const fields = features.fieldsOf(batch, reading.plan);
      let endRow = 0;
      const take = (rows: number): Records => {
        endRow += rows;
        return { format: 'tfrecord', fields, firstRow: endRow - rows, endRow, recordRows: prebatch };
      };
      const assigned = partition(Math.floor(batch.rows / prebatch));
      const runs = assigned.map(
        ({ part, records, isLast }): RecordRun => ({ name: nameOf(part), records: take(records * prebatch), isLast }),
      );
      const left = batch.rows % prebatch;
      if (left > 0 && remainder === 'keep') runs.push({ name: `remainder/${nameOf(0)}`, records: take(left) });
      return files.add(batch, runs);
    }),
  );
  if (total !== undefined && total !== counts.rows) {
    throw new SerrateError(
      'INCOMPATIBLE',
      `${split} has changed since its rows were counted. Export it again, with a fresh index.`,
    );
  }
  if (split === 'train') checkHasRows(reading, counts);
  const [records, left] = [Math.floor(counts.rows / prebatch), counts.rows % prebatch];
  checkRemainder(split, left, settings);
  if (records === 0) warn(`${split} has ${counts.rows} rows, which fill no record of ${prebatch}.`);
  const remainderRows = remainder === 'keep' ? left : 0;
  return {
    files: Array.from({ length: Math.min(parts, records) }, (_, part) => job.pathOf(nameOf(part))),
    rows: records * prebatch,
    records,
    remainderFiles: remainderRows > 0 ? [job.pathOf(`remainder/${nameOf(0)}`)] : [],
    remainderRows,
    droppedRows: left - remainderRows,
    badRows: counts.badRows,
  };
}

/** Writes prebatched TFRecord files and their schema. docs/export.md has the layout. */
export async function exportTfRecord(options: TfRecordOptions): Promise<TfRecordExport> {
  const settings = readOptions(optionsSchema, options);
  const { prebatch, exclude, spec } = settings;
  const sources: [string, Source][] = [['train', settings.train]];
  if (settings.eval !== undefined) sources.push(['eval', settings.eval]);
  return ExportJob.run(
    settings,
    sources.map(([, own]) => own),
    FILES,
    async (job) => {
      const runtime = await job.runtimeFor(spec === undefined ? undefined : withoutExcluded(spec, exclude));
      const readings = runtime
        ? await openEncoded(
            job,
            runtime,
            sources.map(([, own]) => own),
            settings,
          )
        : await openTyped(job, sources, { exclude, allowsLists: prebatch === 1 });
      const features = new ExampleFeatures(prebatch);
      const train = await writeSplit(job, 'train', readings[0], features, settings);
      const evaluation = readings[1] && { eval: await writeSplit(job, 'eval', readings[1], features, settings) };
      const saved = runtime && job.savesEncoder && { encoder: await job.saveEncoder(runtime.model) };
      await completing(await job.folder.createFile(SCHEMA_FILE), (file) =>
        file.write(Buffer.from(schemaText(features.all))),
      );
      return { prebatch, train, ...evaluation, features: features.all, schema: job.pathOf(SCHEMA_FILE), ...saved };
    },
  );
}

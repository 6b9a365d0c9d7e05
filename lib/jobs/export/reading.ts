import { addon } from '../../addon/addon.ts';
import type { Handle } from '../../addon/handles.ts';
import type { ReadTuning } from '../../addon/splits.ts';
import { threadsFor } from '../../addon/tuning.ts';
import type { Batch } from '../../batch/types.ts';
import { SerrateError } from '../../core/error.ts';
import { columnKindsOf } from '../../plan/column-kinds.ts';
import { keySourcesOf } from '../../plan/joins.ts';
import { optionalColumnsOf, suppliedColumnsOf } from '../../plan/optional-columns.ts';
import type { Output } from '../../plan/outputs.ts';
import { labelColumnsOf, type Plan, type Selection } from '../../plan/plan.ts';
import type { Part } from '../../sources/part.ts';
import { absentFrom } from '../../sources/part-columns.ts';
import { totalBytesOf } from '../../sources/source.ts';
import type { Source } from '../../spec/source.ts';
import { warnOfLeaks } from '../encoder/leaks.ts';
import type { Runtime } from '../encoder/runtime.ts';
import { blameStaleCount, indexedSplits } from '../loader/blocks.ts';
import { BatchStream } from '../pipeline/batch-stream.ts';
import { Run } from '../pipeline/run.ts';
import type { ExportJob } from './job.ts';

/** One split, with its columns checked and its plan compiled. */
export interface ExportSource {
  parts: Part[];
  plan: Plan;
  engine: Handle<'engine'>;
  tuning: ReadTuning;
}

/** Adapts an encoder's plan to an export. */
export interface PlanChanges extends Pick<Selection, 'features'> {
  isTraining: boolean;
  /** Undefined leaves a label or weight out. */
  adapt(output: Output): Output | undefined;
  /** Label columns that need not exist. */
  unread?: readonly string[];
}

export async function openWithEncoder(
  job: ExportJob,
  runtime: Runtime,
  source: Source,
  changes: PlanChanges,
): Promise<ExportSource> {
  const { spec } = runtime.model;
  const labelColumns = labelColumnsOf(spec).filter((column) => !changes.unread?.includes(column));
  const selection = {
    mode: 'predict',
    isTraining: changes.isTraining,
    features: changes.features,
    labelColumns,
  } as const;
  // No split may lack its labels, so they are needed like any feature.
  const parts = await job.open(
    source,
    {
      featureColumns: [...runtime.planFor(selection).inputs, ...keySourcesOf(spec)],
      labelColumns: [],
      optionalColumns: suppliedColumnsOf(runtime.model),
      columnKinds: columnKindsOf(spec),
      input: spec.input,
    },
    runtime.model,
  );
  const whole = runtime.planFor({ ...selection, absent: await absentFrom(parts, optionalColumnsOf(runtime.model)) });
  const outputs = whole.outputs.flatMap((output) => changes.adapt(output) ?? []);
  const sampleWeightCount = outputs.filter(
    ({ role, samplerRole }) => role === 'label' && samplerRole !== 'label',
  ).length;
  const plan = { ...whole, outputs, sampleWeightCount };
  // This checks each part's columns, and reads no rows.
  for (const part of parts) part.read(plan);
  await warnOfLeaks(runtime.model, whole, parts, { isTraining: changes.isTraining, where: job.settings.where });
  await runtime.warm();
  return { parts, plan, ...runtime.engineFor(plan) };
}

/** Hands each batch to `use`, which releases it, and returns the counts of rows. A quiet pass counts and warns of none. */
export async function forEachBatch(
  job: ExportJob,
  { parts, plan, engine, tuning }: ExportSource,
  batchRows: number,
  use: (batch: Batch) => Promise<void> | void,
  { isQuiet = false } = {},
): Promise<{ rows: number; badRows: number }> {
  const threads = threadsFor(tuning, job.threads);
  const { onBadRow, signal, onProgress, index } = job.settings;
  const counting = { index, threads, signal };
  const indexed = await indexedSplits(parts, plan, counting);
  const splits = parts.flatMap((part) => indexed.get(part) ?? part.read(plan));
  const pipeline = addon().openBatchSink(engine, { threads, batchRows, skipsBadRows: onBadRow === 'skip' });
  const run = new Run(pipeline, splits, {
    inputs: plan.inputs,
    threads,
    tuning,
    signal,
    onProgress: isQuiet ? undefined : onProgress,
    totalBytes: totalBytesOf(parts),
  });
  try {
    const stream = new BatchStream(run, plan, job);
    for (let next = await stream.next(); next !== undefined; next = await stream.next()) await use(next.batch);
    if (!isQuiet) run.report(true);
    return { rows: run.rows, badRows: run.badRows };
  } catch (error) {
    await run.close();
    return await blameStaleCount(error, [...indexed.keys()], counting);
  } finally {
    await run.close();
  }
}

export function checkHasRows({ parts }: ExportSource, { rows, badRows }: { rows: number; badRows: number }): void {
  if (rows > 0) return;
  const cause = badRows > 0 ? `, as all ${badRows} were skipped as bad` : '';
  throw new SerrateError(
    'BAD_DATA',
    `train has no rows${cause}. Check the source${parts[0]?.where ? ', and "where"' : ''}.`,
    { file: parts[0]?.file },
  );
}

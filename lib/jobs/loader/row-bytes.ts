import { addon } from '../../addon/addon.ts';
import type { Plan } from '../../plan/plan.ts';
import { fixedRowBytes, windowPlan } from '../../plan/row-size.ts';
import { SAMPLE_ROWS } from '../../plan/shards/window.ts';
import type { Part, Split } from '../../sources/part.ts';
import type { Runtime } from '../encoder/runtime.ts';
import { BatchStream } from '../pipeline/batch-stream.ts';
import { Run } from '../pipeline/run.ts';

/** A source that has been opened, and the plan that will read it. */
export interface PlannedSource {
  runtime: Runtime;
  plan: Plan;
  parts: readonly Part[];
  signal: AbortSignal;
}

/** A custom source has no schema, so any of its columns may hold lists. */
function mayHoldLists({ delimiter, schema }: Part): boolean {
  if (delimiter !== undefined) return false;
  return schema?.fields.some(({ type }) => (type.dictionary ?? type).children?.length > 0) ?? true;
}

async function sampledRowBytes(source: PlannedSource, sample: Split[]): Promise<number> {
  const { runtime, signal } = source;
  const plan = windowPlan(runtime.model, source.plan);
  await runtime.warm(plan);
  const { engine, tuning } = runtime.engineFor(plan);
  const pipeline = addon().openBatchSink(engine, { threads: 1, batchRows: SAMPLE_ROWS, skipsBadRows: true });
  addon().drop(engine);
  const run = new Run(pipeline, sample, { inputs: plan.inputs, threads: 1, tuning, signal });
  try {
    const streamed = await new BatchStream(run, plan, { threads: 1 }, 0).next();
    streamed?.batch.release();
    return streamed === undefined ? 0 : streamed.sizeBytes / streamed.inputRows;
  } finally {
    await run.close();
  }
}

/** The mean size of an encoded row. The sample is read only where the plan does not fix it. */
export async function rowBytesOf(source: PlannedSource, sample: Split[]): Promise<number> {
  return (
    fixedRowBytes(source.plan, source.parts.some(mayHoldLists)) ??
    (sample.length === 0 ? 0 : sampledRowBytes(source, sample))
  );
}

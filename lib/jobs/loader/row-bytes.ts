import { addon } from '../../addon/addon.ts';
import type { Keep } from '../../batch/kept.ts';
import type { Plan } from '../../plan/plan.ts';
import { fixedRowBytes, windowPlan } from '../../plan/row-size.ts';
import { SAMPLE_ROWS } from '../../plan/shards/window.ts';
import type { Part, Split } from '../../sources/part.ts';
import type { Runtime } from '../encoder/runtime.ts';
import { BatchStream } from '../pipeline/batch-stream.ts';
import { Run } from '../pipeline/run.ts';
import { keepingFor } from './keeping.ts';

/** A pass whose rows are to be weighed. */
export interface Weighing {
  runtime: Runtime;
  plan: Plan;
  parts: readonly Part[];
  keep: Keep | undefined;
  signal: AbortSignal;
}

/** A custom source has no schema, so any of its columns may. */
function mayHoldLists({ delimiter, schema }: Part): boolean {
  if (delimiter !== undefined) return false;
  return schema?.fields.some(({ type }) => (type.dictionary ?? type).children?.length > 0) ?? true;
}

async function sampledRowBytes(weighing: Weighing, sample: Split[]): Promise<number> {
  const { runtime, parts, keep, signal } = weighing;
  const plan = windowPlan(runtime.model, weighing.plan);
  const keeping = keepingFor(keep, parts, { windowRows: 0 });
  await runtime.warm(plan);
  const { engine, tuning } = runtime.engineFor(plan);
  const pipeline = addon().openBatcher(engine, { threads: 1, batchRows: SAMPLE_ROWS, skipsBadRows: true });
  addon().drop(engine);
  const run = new Run(pipeline, sample.map(keeping.prepare), { inputs: plan.inputs, threads: 1, tuning, signal });
  try {
    const delivered = await new BatchStream(run, plan, { threads: 1 }, 0).next();
    if (delivered === undefined) return 0;
    // Kept text is in the batch, and kept Arrow columns are held beside it.
    const beside = keeping.columns === undefined ? [] : keeping.take(delivered).flatMap(([, chunks]) => chunks);
    delivered.batch.release();
    return beside.reduce((total, { byteLength }) => total + byteLength, delivered.sizeBytes) / delivered.inputRows;
  } finally {
    await run.close();
  }
}

/** The mean size of an encoded row. The sample is read only where the plan does not fix it. */
export async function rowBytesOf(weighing: Weighing, sample: Split[]): Promise<number> {
  return (
    fixedRowBytes(weighing.plan, weighing.parts.some(mayHoldLists)) ??
    (sample.length === 0 ? 0 : sampledRowBytes(weighing, sample))
  );
}

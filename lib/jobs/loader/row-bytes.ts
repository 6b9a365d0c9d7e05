import { addon } from '../../addon/addon.ts';
import type { OutputPlan } from '../../addon/graph.ts';
import type { Keep } from '../../batch/kept.ts';
import { type Plan, plainPlan } from '../../plan/plan.ts';
import { SAMPLE_ROWS } from '../../plan/shards/window.ts';
import type { Part, Split } from '../../sources/part.ts';
import { columnsOf } from '../../spec/features.ts';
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

/** Undefined where the size depends on the rows. */
function fixedRowBytes({ plan, parts }: Weighing): number | undefined {
  const read = plan.outputs.filter(({ inputs }) => inputs.length > 0);
  const hasLists = parts.some(mayHoldLists);
  const varies = ({ role, isSequence, separator, brackets }: OutputPlan): boolean =>
    role === 'kept' ||
    isSequence === true ||
    (role === 'sparse' && (hasLists || brackets === 'read' || separator !== undefined));
  if (read.some(varies)) return undefined;
  return read.reduce((total, { type, width = 1 }) => total + width * (type === 'int64' ? 8 : 4), 0);
}

/** What a window holds of each row: the features that it reads, before any sampling, and its kept columns. */
function windowPlan({ runtime: { model }, plan }: Weighing): Plan {
  const places = new Map(plan.inputs.map((name, place) => [name, place] as const).reverse());
  const read = new Set(
    plan.outputs.filter(({ role, inputs }) => role !== 'kept' && inputs.length > 0).map(({ name }) => name),
  );
  const plain = plainPlan(
    model,
    model.spec.features.filter((one) => read.has(one.name) && columnsOf(one).every((name) => places.has(name))),
  );
  const features = plain.outputs.map((output) => ({
    ...output,
    inputs: output.inputs.map((input) => places.get(plain.inputs[input]) as number),
  }));
  const kept = plan.outputs.filter(({ role }) => role === 'kept').map(({ hasLengths: _, ...output }) => output);
  return { ...plain, inputs: plan.inputs, outputs: [...features, ...kept] };
}

async function sampledRowBytes(weighing: Weighing, sample: Split[]): Promise<number> {
  const { runtime, parts, keep, signal } = weighing;
  const plan = windowPlan(weighing);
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
  return fixedRowBytes(weighing) ?? (sample.length === 0 ? 0 : sampledRowBytes(weighing, sample));
}

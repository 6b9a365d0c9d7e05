import type { RecordBatch, Table } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import type { BatchDescription } from '../../addon/arrow.ts';
import type { DrawKey } from '../../addon/batches.ts';
import { callNative } from '../../addon/errors.ts';
import { hasColumn } from '../../arrow/column-names.ts';
import { batchesOf, isArrow, namesOf } from '../../arrow/data.ts';
import { cellReader, describeObjects, type Row } from '../../arrow/objects.ts';
import { takeBuffer } from '../../batch/buffers.ts';
import { deviceBatchOf, handOver } from '../../batch/device.ts';
import { type KeptColumn, keptAt, keptOfArrow, withKept } from '../../batch/kept.ts';
import { keptOfObjects } from '../../batch/kept-objects.ts';
import { batchOf, inputRowsOf } from '../../batch/layout.ts';
import type { Batch } from '../../batch/types.ts';
import { placeIn } from '../../core/cached.ts';
import { SerrateError } from '../../core/error.ts';
import { isSampling, type Mode } from '../../plan/arrange.ts';
import { labelColumnsOf, type Plan } from '../../plan/plan.ts';
import { drawKey } from '../../plan/shards/shard-plan.ts';
import { originsOf } from '../../plan/tree-levels.ts';
import { ArrowDescriber, type Lending } from '../../sources/arrow/description.ts';
import { optionalColumnsOf } from '../../spec/features.ts';
import type { EncodeSettings } from '../options.ts';
import { BatchStream } from '../pipeline/batch-stream.ts';
import { Run } from '../pipeline/run.ts';
import type { Runtime } from './runtime.ts';

/** Arrow data, or for serving plain objects: one for each row. */
export type Rows = Table | RecordBatch | readonly object[] | object;

/** A call's options, or those of a search, which names each row's user and node. */
type Settings = Omit<EncodeSettings, 'mode'> & Pick<DrawKey, 'pairs'> & { mode?: Exclude<Mode, 'fit'> };

interface Request {
  plan: Plan;
  batches: BatchDescription[];
  rows: number;
}

export function asObjects(data: unknown): readonly Row[] {
  const isRow = (row: unknown): boolean =>
    typeof row === 'object' && row !== null && !(Symbol.iterator in row) && !isArrow(row);
  const rows: unknown[] = Array.isArray(data) ? data : [data];
  const stray = rows.findIndex((row) => !isRow(row));
  if (stray < 0) return rows as Row[];
  const message = 'expected an Arrow Table or RecordBatch, or plain objects. To read files, call batches.';
  throw new SerrateError('BAD_OPTION', message, { row: Array.isArray(data) ? stray : undefined });
}

/** A column that no row has is joined or implied, so a row without it would otherwise depend on its neighbours. */
function checkAlike(cells: readonly unknown[], column: string): void {
  const row = cells.findIndex((cell) => (cell === undefined) !== (cells[0] === undefined));
  if (row < 0) return;
  const message = 'only some rows have this key. Give it in all of them, as null where it is missing, or in none.';
  throw new SerrateError('BAD_DATA', message, { row, column });
}

function requestFor(runtime: Runtime, data: Rows, { mode, features, output }: Settings, lending: Lending): Request {
  const planWhere = (exists: (column: string) => boolean): Plan => {
    const { spec } = runtime.model;
    const all = labelColumnsOf(spec);
    const absent = optionalColumnsOf(spec).filter((column) => !exists(column));
    const labelColumns = mode === undefined ? all.filter(exists) : isSampling(mode) ? all : undefined;
    return runtime.planFor({ mode: mode ?? 'predict', features, labelColumns, absent, output });
  };
  if (isArrow(data)) {
    const names = namesOf(data.schema);
    const plan = planWhere((column) => hasColumn(column, names));
    const describer = new ArrowDescriber(plan.inputs, plan.opening.labelColumns, lending);
    describer.check(data.schema);
    return { plan, batches: batchesOf(data).map((batch) => describer.describe(batch)), rows: data.numRows };
  }
  const rows = asObjects(data);
  const cellsOf = cellReader(rows);
  const plan = planWhere((column) => cellsOf(column).some((cell) => cell !== undefined));
  for (const column of optionalColumnsOf(runtime.model.spec))
    if (placeIn(plan.inputs, column) >= 0) checkAlike(cellsOf(column), column);
  return { plan, batches: [describeObjects(rows, plan.uses, cellsOf)], rows: rows.length };
}

function keptOf(data: Rows, keep: EncodeSettings['keep']): KeptColumn[] {
  if (keep === undefined) return [];
  return isArrow(data) ? keptOfArrow(data, keep) : keptOfObjects(asObjects(data), keep);
}

function drawKeyOf({ seed = 0, epoch = 0, step, pairs }: Settings): DrawKey {
  return { drawKey: drawKey({ seed, epoch }, 0), step, pairs };
}

/** A tree's rows repeat the kept columns of their input rows. */
function finished(batch: Batch, plan: Plan, kept: KeptColumn[], { debug }: Settings): Batch {
  const { kind, keptLevels = 0 } = plan.sampling ?? {};
  const isRepeated = kind === 'tdm' && kept.length > 0;
  return handOver(batch, () => {
    const columns = isRepeated ? keptAt(kept, originsOf(inputRowsOf(batch), batch.rows, keptLevels)) : kept;
    return withKept(batch, plan, columns, debug);
  });
}

export function encodeNow(runtime: Runtime, data: Rows, settings: Settings): Batch {
  runtime.checkOpen();
  const { plan, batches } = requestFor(runtime, data, settings, 'now');
  const kept = keptOf(data, settings.keep);
  const { engine, tuning } = runtime.engineFor(plan);
  let buffer: ArrayBuffer | undefined;
  const allocate = (sizeBytes: number): Uint8Array => {
    buffer = takeBuffer(sizeBytes);
    return new Uint8Array(buffer);
  };
  const options = plan.sampling === undefined ? tuning : { ...tuning, ...drawKeyOf(settings) };
  if (plan.isForDevice) {
    const result = callNative(() => addon().encodeNow(engine, batches, options), plan);
    return finished(deviceBatchOf(plan, result, runtime.device), plan, kept, settings);
  }
  const layout = callNative(() => addon().encodeNow(engine, batches, options, allocate), plan);
  return finished(batchOf(plan, layout, buffer as ArrayBuffer), plan, kept, settings);
}

export function encodeLater(runtime: Runtime, data: Rows, settings: Settings): Promise<Batch> {
  return runtime.use(() => encodeOnPool(runtime, data, settings));
}

/** Only within `Runtime.use`. Any copy of the buffers is made before the first await. */
export async function encodeOnPool(runtime: Runtime, data: Rows, settings: Settings, firstRow = 0): Promise<Batch> {
  const { plan, batches, rows } = requestFor(runtime, data, settings, settings.copy ? 'copy' : 'later');
  const kept = keptOf(data, settings.keep);
  await runtime.warm(plan);
  const { engine, tuning, threads } = runtime.engineFor(plan);
  const pipeline = addon().openBatcher(engine, {
    threads,
    skipsBadRows: false,
    cannotSkip: true,
    batchRows: Infinity,
    fullBatches: 0,
    lastRows: [rows],
    ...drawKeyOf(settings),
  });
  const run = new Run(pipeline, [{ native: { firstRow }, data: () => batches }], {
    inputs: plan.inputs,
    threads,
    tuning,
  });
  try {
    return finished((await new BatchStream(run, plan, runtime, 0).next())?.batch as Batch, plan, kept, settings);
  } finally {
    await run.close();
  }
}

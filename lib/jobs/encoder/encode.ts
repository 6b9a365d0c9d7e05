import type { Data, RecordBatch, Table } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import type { BatchDescription } from '../../addon/arrow.ts';
import type { DrawKey } from '../../addon/batches.ts';
import type { DeviceResult } from '../../addon/devices.ts';
import { fromNative } from '../../addon/errors.ts';
import { hasColumn } from '../../arrow/column-names.ts';
import { pathNamesOf } from '../../arrow/column-paths.ts';
import { type ArrowData, batchesOf, isArrow } from '../../arrow/data.ts';
import { type ListLevels, listLevelsInArrays, listLevelsInSchemas } from '../../arrow/list-levels.ts';
import { cellReader, describeObjects, isRow, keysOf, type Row } from '../../arrow/objects.ts';
import { takeBuffer } from '../../batch/buffers.ts';
import { deviceBatchOf, handOver, readerOf } from '../../batch/device.ts';
import { type Keep, type KeptColumn, keptOfArrow, withKept } from '../../batch/kept.ts';
import { keptOfObjects } from '../../batch/kept-objects.ts';
import { KeptSchema } from '../../batch/kept-schema.ts';
import { batchOf, keptBytesOf, withListLevels } from '../../batch/layout.ts';
import type { Batch } from '../../batch/types.ts';
import { placeIn } from '../../core/cached.ts';
import { SerrateError } from '../../core/error.ts';
import { computedAmong, refuseToKeep } from '../../plan/computed-columns.ts';
import { canReach } from '../../plan/joins.ts';
import { optionalColumnsOf, suppliedColumnsOf } from '../../plan/optional-columns.ts';
import { labelColumnsOf, type Plan, type Selection } from '../../plan/plan.ts';
import { isSampling, type Mode } from '../../plan/sampling.ts';
import { drawKey } from '../../plan/shards/shard-plan.ts';
import { listLevelsThrough } from '../../plan/terms.ts';
import { BatchDescriber, type Lending } from '../../sources/arrow/description.ts';
import type { EncodeSettings } from '../options.ts';
import { BatchStream, type StreamedBatch } from '../pipeline/batch-stream.ts';
import { Run } from '../pipeline/run.ts';
import { warnOfLeaksIn } from './leaks.ts';
import type { Runtime } from './runtime.ts';
import { blameShared, SharedValues } from './shared-values.ts';

/** Arrow data, or for serving plain objects: one for each row. */
export type Rows = Table | RecordBatch | readonly object[] | object;

/** A call's options, or those of a search, which names each row's user and node. */
type Settings = Omit<EncodeSettings, 'mode'> & Pick<DrawKey, 'pairs'> & { mode?: Exclude<Mode, 'fit'> };

/** A call's rows, as the addon takes them. */
interface DescribedRows {
  selection: Selection;
  plan: Plan;
  batches: BatchDescription[];
  rows: number;
  listLevels: ListLevels;
}

interface PreparedRows extends Omit<DescribedRows, 'selection'> {
  kept: KeptColumn[];
  /** Where the kept columns go through the addon, and are not shared with the caller. */
  keptSchema?: KeptSchema;
}

export function asObjects(data: unknown): readonly Row[] {
  const rows: unknown[] = Array.isArray(data) ? data : [data];
  const stray = rows.findIndex((row) => !isRow(row));
  if (stray < 0) return rows as Row[];
  const message = 'expected an Arrow Table or RecordBatch, or plain objects. To read files, call batches.';
  throw new SerrateError('BAD_OPTION', message, { row: Array.isArray(data) ? stray : undefined });
}

/** All rows have the key or none does. Only where none does is it joined or implied, so a mix is ambiguous. */
function checkAlike(cells: readonly unknown[], column: string): void {
  const row = cells.findIndex((cell) => (cell === undefined) !== (cells[0] === undefined));
  if (row < 0) return;
  const message = 'only some rows have this key. Give it in all of them, as null where it is missing, or in none.';
  throw new SerrateError('BAD_DATA', message, { row, column });
}

/** `own` is the plan's inputs that are not shared. */
function planRows(
  runtime: Runtime,
  { mode, features, output }: Settings,
  hasOwn: (column: string) => boolean,
  shared?: SharedValues,
): Pick<DescribedRows, 'selection' | 'plan'> & { own: Pick<Plan, 'inputs' | 'uses'> } {
  const { model } = runtime;
  const exists = (column: string): boolean => shared?.has(column) || hasOwn(column);
  const all = labelColumnsOf(model.spec);
  const absent = optionalColumnsOf(model).filter((column) => !exists(column));
  const isReached = (column: string): boolean => canReach(model, column, exists);
  const labelColumns = mode === undefined ? all.filter(isReached) : isSampling(mode) ? all : undefined;
  const selection: Selection = { mode: mode ?? 'predict', features, labelColumns, absent, output };
  const plan = runtime.planFor(selection);
  if (shared === undefined) return { selection, plan, own: plan };
  const isShared = plan.inputs.map((column) => shared.has(column));
  selection.sharedInputs = [...isShared.keys()].filter((place) => isShared[place]);
  const uses = plan.uses.filter((_, place) => !isShared[place]);
  return { selection, plan: runtime.planFor(selection), own: { uses, inputs: uses.map(({ name }) => name) } };
}

function describeRows(
  runtime: Runtime,
  data: ArrowData | readonly Row[],
  settings: Settings,
  lending: Lending,
  shared?: SharedValues,
): DescribedRows {
  if (isArrow(data)) {
    const names = pathNamesOf(data.schema.fields);
    const { selection, plan, own } = planRows(runtime, settings, (column) => hasColumn(column, names), shared);
    const describer = new BatchDescriber(own.inputs, plan.opening.labelColumns, lending);
    describer.check(data.schema);
    const batches = batchesOf(data).map((batch) => describer.describe(batch));
    return { selection, plan, batches, rows: data.numRows, listLevels: listLevelsInSchemas([data.schema]) };
  }
  const cellsOf = cellReader(data);
  const hasOwn = (column: string): boolean => cellsOf(column).some((cell) => cell !== undefined);
  const { selection, plan, own } = planRows(runtime, settings, hasOwn, shared);
  for (const column of suppliedColumnsOf(runtime.model))
    if (placeIn(own.inputs, column) >= 0) checkAlike(cellsOf(column), column);
  const batch = describeObjects(data, own.uses, cellsOf);
  const listLevels = listLevelsInArrays(own.inputs, batch.columns);
  return { selection, plan, batches: [batch], rows: data.length, listLevels };
}

/** A tree sampler repeats each input row, so only there do kept columns go through the addon. */
function prepare(runtime: Runtime, given: Rows, settings: Settings, lending: Lending): PreparedRows {
  const data = isArrow(given) ? given : asObjects(given);
  const shared = settings.shared && new SharedValues(settings.shared, data);
  const described = describeRows(runtime, data, settings, lending, shared);
  const { selection, plan, rows } = described;
  const { batches, listLevels } = shared?.addTo(described, plan) ?? described;
  warnOfLeaksIn(runtime.model, plan, isArrow(data) ? data : undefined, { isTraining: settings.mode === 'train' });
  const { keep } = settings;
  const keepOwn = (names: Keep): KeptColumn[] =>
    isArrow(data) ? keptOfArrow(data, names) : keptOfObjects(data, names);
  const isGiven = (name: string): boolean =>
    shared?.has(name) || hasColumn(name, isArrow(data) ? pathNamesOf(data.schema.fields) : keysOf(data));
  if (keep !== undefined && rows > 0) refuseToKeep(computedAmong(runtime.model, keep).filter((name) => !isGiven(name)));
  const kept = keep === undefined ? [] : (shared?.kept(keep, keepOwn) ?? keepOwn(keep));
  if (plan.sampling?.kind !== 'tdm' || !kept[0]?.[1].length) return { plan, batches, rows, listLevels, kept };
  const names = kept.map(([name]) => name);
  const chunksAt = (at: number): Data[] => kept.map(([, chunks]) => chunks[at]);
  const keptSchema = new KeptSchema(names);
  keptSchema.addTypes(chunksAt(0).map(({ type }) => type));
  const describer = new BatchDescriber([], [], lending);
  return {
    plan: runtime.planFor({ ...selection, kept: names }),
    batches: batches.map((batch, at) => describer.withKept(batch, names, chunksAt(at))),
    rows,
    listLevels,
    kept,
    keptSchema,
  };
}

function drawKeyOf({ seed = 0, epoch = 0, step, pairs }: Settings): DrawKey {
  return { drawKey: drawKey({ seed, epoch }, 0), step, pairs };
}

export function encodeSync(runtime: Runtime, data: Rows, settings: Settings): Batch {
  runtime.checkOpen();
  const { plan, batches, listLevels, kept, keptSchema } = prepare(runtime, data, settings, 'now');
  const { engine, tuning } = runtime.engineFor(plan);
  let buffer: ArrayBuffer | undefined;
  const allocate = (sizeBytes: number): Uint8Array => {
    buffer = takeBuffer(sizeBytes);
    return new Uint8Array(buffer);
  };
  const options = plan.sampling === undefined ? tuning : { ...tuning, ...drawKeyOf(settings) };
  const complete = (batch: Batch, layout: Float64Array, written: ArrayBuffer | DeviceResult): Batch =>
    handOver(batch, () => {
      const columns = keptSchema?.unpackNow(keptBytesOf(plan, layout, readerOf(written))) ?? kept;
      return withKept(
        withListLevels(batch, listLevelsThrough(plan.outputs, listLevels)),
        plan,
        columns,
        settings.debug,
      );
    });
  const call = <T>(encode: () => T): T => {
    try {
      return encode();
    } catch (error) {
      throw blameShared(fromNative(error, plan), plan);
    }
  };
  if (plan.isForDevice) {
    const result = call(() => addon().encodeNow(engine, batches, options));
    return complete(deviceBatchOf(plan, result, runtime.device), result.layout, result);
  }
  const layout = call(() => addon().encodeNow(engine, batches, options, allocate));
  return complete(batchOf(plan, layout, buffer as ArrayBuffer), layout, buffer as ArrayBuffer);
}

export function encodeAsync(runtime: Runtime, data: Rows, settings: Settings): Promise<Batch> {
  return runtime.use(() => encodeOnPool(runtime, data, settings));
}

/** Only within `Runtime.use`. Any copy of the buffers is made before the first await. */
export async function encodeOnPool(runtime: Runtime, data: Rows, settings: Settings, firstRow = 0): Promise<Batch> {
  const { plan, batches, rows, listLevels, kept, keptSchema } = prepare(
    runtime,
    data,
    settings,
    settings.copy ? 'copy' : 'later',
  );
  await runtime.warm(plan);
  const { engine, tuning, threads } = runtime.engineFor(plan);
  const pipeline = addon().openBatchSink(engine, {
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
    const stream = new BatchStream(run, plan, { threads: runtime.threads, device: runtime.device, keptSchema }, 0);
    const { batch, unpacked = kept } = (await stream.next()) as StreamedBatch;
    return handOver(batch, () =>
      withKept(withListLevels(batch, listLevelsThrough(plan.outputs, listLevels)), plan, unpacked, settings.debug),
    );
  } catch (error) {
    throw blameShared(error, plan);
  } finally {
    await run.close();
  }
}

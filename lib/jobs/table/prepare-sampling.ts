import { availableParallelism } from 'node:os';
import { addon } from '../../addon/addon.ts';
import { fromNative } from '../../addon/errors.ts';
import type { Handle } from '../../addon/handles.ts';
import { SerrateError } from '../../core/error.ts';
import type { Model } from '../../plan/model.ts';
import { type Plan, plainPlan } from '../../plan/plan.ts';
import { withItemFolds } from '../../plan/statistics.ts';
import { fileOf, NAMELESS_TABLE, type Tables } from '../../plan/tables.ts';
import { checkDrawable } from '../../plan/tree-levels.ts';
import { Columns } from '../../spec/derived.ts';
import { countPowerOf, fedFeatures, maskedFeatures } from '../../spec/features.ts';
import type { Feature } from '../../spec/schema.ts';
import { cpuEngineFor } from '../pipeline/cpu-engine.ts';
import { withColumns } from './table.ts';

/** A mask hides a feature's own column, whatever an expression would make of a row of nulls. */
function nullPlan(model: Model, features: Feature[]): Plan {
  return plainPlan(model, features, new Columns({ ...model.spec, derive: undefined }));
}

async function encodeCatalog(model: Model, tables: Tables, threads: number): Promise<Handle<'catalog'>> {
  const { spec, popularity } = model;
  const { index, users, raw } = tables;
  const plan = plainPlan(model, fedFeatures(spec));
  const engine = await cpuEngineFor(withItemFolds(model, plan), threads);
  const nullEngine = await cpuEngineFor(withItemFolds(model, nullPlan(model, fedFeatures(spec))), threads);
  const options = { nullEngine, index, users, counts: popularity?.handle, countPower: countPowerOf(spec), threads };
  const built = await withColumns(
    raw.items,
    plan.inputs,
    (items) => addon().buildCatalog(engine, items, options),
    NAMELESS_TABLE,
  ).finally(() => [engine, nullEngine, index, users].forEach(addon().drop));
  if (spec.sampler?.type === 'tdm') checkDrawable(spec.sampler, tables, built.drawableNodes);
  else if (!built.hasWeight) {
    const cause = popularity ? 'the fit saw no item of the table' : 'every item weighs 0';
    const place = { file: fileOf(raw.items), column: popularity ? spec.sampler?.id : raw.items.weightColumn };
    throw new SerrateError('BAD_DATA', `nothing is left to draw, as ${cause}. Check the table and "weight".`, place);
  }
  return built.catalog;
}

async function encodeNulls(model: Model, threads: number): Promise<Handle<'nulls'> | undefined> {
  const features = maskedFeatures(model.spec);
  if (features.length === 0) return undefined;
  const plan = nullPlan(model, features);
  const engine = await cpuEngineFor(plan, threads);
  try {
    return addon().encodeNulls(engine);
  } catch (cause) {
    const { column } = fromNative(cause, plan) as SerrateError;
    const message = `a mask encodes "maskable" features as missing, and here that fails: ${(cause as Error).message}`;
    throw new SerrateError('BAD_SPEC', message, { column });
  } finally {
    addon().drop(engine);
  }
}

/** Encodes, once, what samplers and masks gather from. The model must be fitted. */
export async function prepareSampling(model: Model, threads = availableParallelism()): Promise<Model> {
  const nulls = await encodeNulls(model, threads);
  return { ...model, nulls, catalog: model.tables && (await encodeCatalog(model, model.tables, threads)) };
}

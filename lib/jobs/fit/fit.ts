import { addon } from '../../addon/addon.ts';
import { readOptions } from '../../core/validation.ts';
import type { Model } from '../../plan/model.ts';
import { closeParts } from '../../sources/source.ts';
import { resolveWithTables } from '../../spec/resolve.ts';
import type { Spec } from '../../spec/schema.ts';
import type { Source } from '../../spec/source.ts';
import { checkDevice } from '../encoder/devices.ts';
import { type Encoder, encoderOver, runtimeOf } from '../encoder/encoder.ts';
import { Runtime } from '../encoder/runtime.ts';
import { type FitOptions, type FitSettings, schemas } from '../options.ts';
import { inherit } from './extend.ts';
import { finishFit } from './finish.ts';
import { openFitJob, tallyInput, tallyItems } from './job.ts';

async function fitOver(
  given: ReturnType<typeof resolveWithTables>,
  source: Source,
  base: Model | undefined,
  settings: FitSettings,
): Promise<Encoder> {
  const { job, parts } = await openFitJob(given, source, inherit(given.spec, base), settings);
  try {
    const table = await tallyItems(job);
    const counted = await tallyInput(job, parts);
    const model = await finishFit(job, counted, table, parts[0]?.file).finally(() => addon().drop(counted.fit));
    return encoderOver(new Runtime(model, settings));
  } finally {
    job.sums.drop();
    await closeParts(parts);
  }
}

/** Reads the source once, for every column, and returns an encoder whose tables are built on first use. */
export async function fit(spec: Spec, source: Source, options?: FitOptions): Promise<Encoder> {
  const given = resolveWithTables(spec);
  const settings = readOptions(schemas.fit, options);
  checkDevice(settings.device);
  settings.signal?.throwIfAborted();
  if (settings.extend === undefined) return fitOver(given, source, undefined, settings);
  const base = runtimeOf(settings.extend);
  return base.use(() => fitOver(given, source, base.model, settings));
}

import { addon } from '../../addon/addon.ts';
import { closeParts, type Source } from '../../loader/source.ts';
import { resolveWithTables } from '../../spec/resolve.ts';
import type { Spec } from '../../spec/schema.ts';
import { findGpu } from '../devices.ts';
import { type Encoder, encoderOver, modelOf } from '../encoder.ts';
import { type FitOptions, readOptions, schemas } from '../options.ts';
import { Runtime } from '../runtime.ts';
import { inherit } from './extend.ts';
import { finishFit } from './finish.ts';
import { openFitting, tallyInput, tallyItems } from './fitting.ts';

/** Reads the source once, for every column, and returns an encoder whose tables are built on first use. */
export async function fit(spec: Spec, source: Source, options?: FitOptions): Promise<Encoder> {
  const given = resolveWithTables(spec);
  const settings = readOptions(schemas.fit, options);
  findGpu(settings.device);
  settings.signal?.throwIfAborted();
  const inherited = inherit(given.spec, settings.extend === undefined ? undefined : modelOf(settings.extend));
  const { fitting, parts } = await openFitting(given, source, inherited, settings);
  try {
    const table = await tallyItems(fitting);
    const counted = await tallyInput(fitting, parts);
    const model = await finishFit(fitting, counted, table, parts[0]?.file).finally(() => addon().drop(counted.fit));
    return encoderOver(new Runtime(model, settings));
  } finally {
    await closeParts(parts);
  }
}

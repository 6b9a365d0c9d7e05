import { SerrateError } from '../../core/error.ts';
import { readOptions } from '../../core/validation.ts';
import { firstToFit } from '../../spec/features.ts';
import { resolveWithTables } from '../../spec/resolve.ts';
import type { Spec } from '../../spec/schema.ts';
import { type EncoderOptions, schemas } from '../options.ts';
import { openJoins } from '../table/joins.ts';
import { prepareSampling } from '../table/prepare-sampling.ts';
import { openTables } from '../table/sampler-tables.ts';
import { checkDevice } from './devices.ts';
import { type Encoder, warmEncoderOver } from './encoder.ts';
import { Runtime } from './runtime.ts';
import { givenVocabularies } from './vocabularies.ts';

/** An encoder for a spec that needs no fitting. */
export async function createEncoder(spec: Spec, options?: EncoderOptions): Promise<Encoder> {
  const { spec: resolved, joins: given, sampler } = resolveWithTables(spec);
  const settings = readOptions(schemas.encoder, options);
  const unfitted = firstToFit(resolved);
  if (unfitted !== undefined) {
    const message = `${unfitted} must be fitted on data. Call fit, or give its keys or statistics in the spec.`;
    throw new SerrateError('BAD_SPEC', message);
  }
  checkDevice(settings.device);
  const joins = await openJoins(resolved, given, settings);
  const tables = await openTables({ spec: resolved, joins }, sampler, settings);
  const model = { spec: resolved, vocabularies: await givenVocabularies(resolved), joins, tables };
  return warmEncoderOver(new Runtime(await prepareSampling(model, settings.threads), settings));
}

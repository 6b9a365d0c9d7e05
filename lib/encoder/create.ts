import { SerrateError } from '../error.ts';
import { firstToFit } from '../spec/features.ts';
import { resolveSpec } from '../spec/resolve.ts';
import type { Spec } from '../spec/schema.ts';
import { findGpu } from './devices.ts';
import { type Encoder, warmEncoderOver } from './encoder.ts';
import { type EncoderOptions, readOptions, schemas } from './options.ts';
import { Runtime } from './runtime.ts';
import { givenVocabularies } from './vocabularies.ts';

/** An encoder for a spec that needs no fitting. */
export async function createEncoder(spec: Spec, options?: EncoderOptions): Promise<Encoder> {
  const resolved = resolveSpec(spec);
  const settings = readOptions(schemas.encoder, options);
  const unfitted = firstToFit(resolved);
  if (unfitted !== undefined) {
    const message = `feature "${unfitted.name}" must be fitted on data. Call fit, or give its keys or statistics in the spec.`;
    throw new SerrateError('BAD_SPEC', message);
  }
  findGpu(settings.device);
  return warmEncoderOver(new Runtime({ spec: resolved, vocabularies: await givenVocabularies(resolved) }, settings));
}

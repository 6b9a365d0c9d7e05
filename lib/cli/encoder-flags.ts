import {
  createEncoder,
  type Encoder,
  type EncoderOptions,
  loadEncoder,
  SerrateError,
  type Source,
  type Spec,
} from '../index.ts';
import type { Spool } from '../jobs/loader/spool.ts';
import { firstToFit } from '../spec/features.ts';
import { resolveSpec } from '../spec/resolve.ts';
import { checkEncoderOutput, fitAndReport } from './fitting.ts';
import { encoderOptions, type ReadFlags, readOptions } from './flags.ts';

export interface EncoderFlags extends ReadFlags, EncoderOptions {
  encoder?: string;
  spec?: string;
  saveEncoder?: string;
  overwrite?: boolean;
  memoryLimit?: number;
  index?: string | false;
}

/** The encoder that the flags name, fitted on the inputs where it must be, and the inputs to read after that. */
export async function openEncoder(
  inputs: string[],
  spec: Spec | undefined,
  flags: EncoderFlags,
  spool: Spool,
): Promise<{ encoder: Encoder; inputs: Source }> {
  if ((flags.encoder === undefined) === (flags.spec === undefined)) {
    throw new SerrateError('BAD_OPTION', 'give either --encoder or --spec.');
  }
  const { saveEncoder, overwrite } = flags;
  if (saveEncoder !== undefined) await checkEncoderOutput(saveEncoder, overwrite);
  let encoder: Encoder;
  let rest: Source = inputs;
  if (spec === undefined) {
    encoder = await loadEncoder(flags.encoder as string, encoderOptions(flags));
  } else if (firstToFit(resolveSpec(spec)) === undefined) {
    encoder = await createEncoder(spec, encoderOptions(flags));
  } else {
    console.error(
      `The spec needs fitting, so the input is read twice.${saveEncoder ? '' : ' Keep the result with --save-encoder.'}`,
    );
    rest = await spool.rereadable(inputs);
    encoder = await fitAndReport(spec, rest, {
      ...encoderOptions(flags),
      ...readOptions(flags),
      memoryLimit: flags.memoryLimit,
      index: flags.index,
    });
  }
  if (saveEncoder !== undefined) await encoder.save(saveEncoder, { overwrite });
  return { encoder, inputs: rest };
}

import { Command } from 'commander';
import { isEncoderFile } from '../encoder/manifest.ts';
import { type Encoder, type EncoderOptions, type FitOptions, fit, loadEncoder, type Spec } from '../index.ts';
import { storageOf } from '../storage/storage.ts';
import { addEncoderFlags, addReadFlags, encoderOptions, type ReadFlags, readOptions } from './flags.ts';
import { describeSpeed, grouped, withProgress } from './progress.ts';
import { readSpec, SPEC_HELP } from './spec-flag.ts';

interface Flags extends ReadFlags, EncoderOptions {
  spec: string;
  out: string;
  extend?: string;
  overwrite?: boolean;
}

/** So that hours of fitting do not end in a refusal to save. */
export async function checkEncoderOutput(path: string, overwrite = false): Promise<void> {
  await (await (await storageOf(path)).createFolder(path, { overwrite, owns: isEncoderFile })).abort();
}

export async function fitAndReport(spec: Spec, inputs: string[], options: FitOptions): Promise<Encoder> {
  const startMs = performance.now();
  let rows = 0;
  const encoder = await withProgress('Fitting', (show) =>
    fit(spec, inputs, {
      ...options,
      onProgress(progress) {
        rows = progress.rows;
        show(progress);
      },
    }),
  );
  const sizes = Object.values(encoder.tableSizes);
  const tables = `${sizes.length} tables hold ${grouped(sizes.reduce((total, size) => total + size, 0))} ids`;
  console.error(`Fitted on ${grouped(rows)} rows ${describeSpeed(rows, startMs)}; ${tables}.`);
  return encoder;
}

async function fitFiles(inputs: string[], flags: Flags): Promise<void> {
  const spec = await readSpec(flags.spec);
  await checkEncoderOutput(flags.out, flags.overwrite);
  const extend = flags.extend === undefined ? undefined : await loadEncoder(flags.extend, { device: 'cpu' });
  const encoder = await fitAndReport(spec, inputs, { ...encoderOptions(flags), ...readOptions(flags), extend });
  await encoder.save(flags.out, { overwrite: flags.overwrite });
  console.error(`Saved the encoder to ${flags.out}.`);
}

export const fitCommand = addReadFlags(
  addEncoderFlags(
    new Command('fit')
      .description('fit vocabularies and statistics, and save an encoder')
      .argument('<input...>', 'files, folders or globs; - for standard input')
      .requiredOption('--spec <spec>', SPEC_HELP)
      .requiredOption('--out <folder>', 'where to save the encoder')
      .option('--extend <folder>', "keep this encoder's ids and statistics, and append new keys")
      .option('--overwrite', 'replace existing output'),
  ),
).action(fitFiles);

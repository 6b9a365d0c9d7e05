import { Command, Option } from 'commander';
import { type EncoderOptions, fitShard, loadEncoder } from '../index.ts';
import { checkEncoderOutput, fitAndReport } from './fitting.ts';
import {
  addEncoderFlags,
  addMemoryFlag,
  addReadFlags,
  encoderOptions,
  INPUT_HELP,
  type ReadFlags,
  readOptions,
  shardOf,
} from './flags.ts';
import { describeSpeed, pluralize } from './format.ts';
import { inputsOfSpecFlag, refuseInputsAsOutputs } from './output-checks.ts';
import { withProgress } from './progress.ts';
import { readSpec, SPEC_HELP } from './spec-flag.ts';

interface Flags extends ReadFlags, EncoderOptions {
  spec: string;
  out: string;
  extend?: string;
  overwrite?: boolean;
  memoryLimit?: number;
  shard?: { index: number; count: number };
  index?: string;
}

async function fitFiles(inputs: string[], flags: Flags): Promise<void> {
  const spec = await readSpec(flags.spec);
  const { shard, out, overwrite, threads, memoryLimit, index } = flags;
  // The encoder of --extend may be replaced, as the new one holds all of it.
  await refuseInputsAsOutputs([out, index], [inputs, ...inputsOfSpecFlag(flags.spec, spec)]);
  const reading = { ...readOptions(flags), memoryLimit, index };
  if (shard !== undefined) {
    const startMs = performance.now();
    const { rows } = await withProgress('Counting', (onProgress) =>
      fitShard(spec, inputs, { ...reading, shard, out, overwrite, threads, onProgress }),
    );
    return console.error(
      `Counted ${pluralize(rows, 'row')} ${describeSpeed(rows, startMs)}. Saved part ${shard.index} of ${shard.count} to ${out}.`,
    );
  }
  await checkEncoderOutput(flags.out, flags.overwrite);
  const extend = flags.extend === undefined ? undefined : await loadEncoder(flags.extend, { device: 'cpu' });
  const encoder = await fitAndReport(spec, inputs, { ...encoderOptions(flags), ...reading, extend });
  await encoder.save(flags.out, { overwrite: flags.overwrite });
  console.error(`Saved the encoder to ${flags.out}.`);
}

const command = new Command('fit')
  .description('fit vocabularies and statistics, and save an encoder')
  .argument('<input...>', INPUT_HELP)
  .requiredOption('--spec <spec>', SPEC_HELP)
  .requiredOption('--out <folder>', 'where to save the encoder, or under --shard the part')
  .option('--extend <folder>', "keep this encoder's ids and statistics, and append new keys")
  .addOption(
    new Option('--shard <index/count>', 'count only this share, for serrate merge')
      .argParser(shardOf)
      .conflicts(['extend', 'device']),
  )
  .option('--index <file>', "where row counts are kept, and shards share a table's session")
  .option('--overwrite', 'replace existing output');

export const fitCommand = addReadFlags(addEncoderFlags(addMemoryFlag(command))).action(fitFiles);

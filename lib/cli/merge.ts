import { Command } from 'commander';
import { type MergeOptions, merge } from '../index.ts';
import { refuseInputAsOutput } from '../storage/overlap.ts';
import { checkEncoderOutput, describeTables } from './fitting.ts';
import { addEncoderFlags, addMemoryFlag, encoderOptions } from './flags.ts';
import { pluralize } from './format.ts';

async function mergeParts(parts: string[], flags: MergeOptions & { out: string; overwrite?: boolean }): Promise<void> {
  const { out, overwrite, memoryLimit } = flags;
  await refuseInputAsOutput(out, parts);
  await checkEncoderOutput(out, overwrite);
  const encoder = await merge(parts, { ...encoderOptions(flags), memoryLimit });
  await encoder.save(out, { overwrite });
  const { rows } = encoder.inspect({ top: 0 });
  console.error(
    `Merged the counts of ${pluralize(rows, 'row')}; ${describeTables(encoder)}. Saved the encoder to ${out}.`,
  );
}

const command = new Command('merge')
  .description('add up the parts that fit --shard wrote, and save an encoder')
  .argument('<part...>', 'parts, or the folder that holds them')
  .requiredOption('--out <folder>', 'where to save the encoder')
  .option('--overwrite', 'replace existing output');

export const mergeCommand = addEncoderFlags(addMemoryFlag(command)).action(mergeParts);

import { Command } from 'commander';
import { criteoSample } from '../jobs/generate/criteo-sample.ts';
import { standardOutput } from '../sinks/standard-output.ts';
import { completing } from '../storage/contents.ts';
import { storageOf } from '../storage/storage.ts';
import { wholeNumber } from './flags.ts';
import { pluralize } from './format.ts';

interface Flags {
  rows: number;
  seed: number;
  out?: string;
  overwrite?: boolean;
}

async function sample({ rows, seed, out, overwrite = false }: Flags): Promise<void> {
  const isFile = out !== undefined && out !== '-';
  const output = isFile ? await (await storageOf(out)).createFile(out, { overwrite }) : standardOutput;
  await completing(output, async () => {
    for (const chunk of criteoSample({ rows, seed })) await output.write(chunk);
  });
  if (isFile) console.error(`Wrote ${pluralize(rows, 'row')} to ${out}.`);
}

export const sampleCommand = new Command('sample')
  .description('write Criteo-shaped rows')
  .option('--rows <count>', 'how many', wholeNumber, 100_000)
  .option('--seed <number>', 'the same seed gives the same rows', wholeNumber, 0)
  .option('--out <file>', 'default: standard output')
  .option('--overwrite', 'replace existing output')
  .action(sample);

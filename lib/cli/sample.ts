import { Command } from 'commander';
import { criteoSample } from '../sample/criteo-sample.ts';
import { wholeNumber } from './flags.ts';
import { withOutput } from './output.ts';
import { grouped } from './progress.ts';

interface Flags {
  rows: number;
  seed: number;
  out?: string;
  overwrite?: boolean;
}

async function sample({ rows, seed, out, overwrite = false }: Flags): Promise<void> {
  await withOutput(out, overwrite, async (write) => {
    for (const piece of criteoSample({ rows, seed })) await write(piece);
  });
  if (out !== undefined) console.error(`Wrote ${grouped(rows)} rows to ${out}.`);
}

export const sampleCommand = new Command('sample')
  .description('write Criteo-shaped rows')
  .option('--rows <count>', 'how many', wholeNumber, 100_000)
  .option('--seed <number>', 'the same seed gives the same rows', wholeNumber, 0)
  .option('--out <file>', 'default: standard output')
  .option('--overwrite', 'replace existing output')
  .action(sample);

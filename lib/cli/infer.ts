import { Command } from 'commander';
import { inferSpec } from '../index.ts';
import { addInputFlags, INPUT_HELP, inputOptions, type ReadFlags, wholeNumber } from './flags.ts';
import { formatSpec } from './spec-text.ts';

interface Flags extends ReadFlags {
  rows?: number;
}

async function infer(inputs: string[], flags: Flags): Promise<void> {
  console.log(formatSpec(await inferSpec(inputs, { input: inputOptions(flags), rows: flags.rows })));
}

export const inferCommand = addInputFlags(
  new Command('infer')
    .description('print a draft spec, from the first rows of the input')
    .argument('<input...>', INPUT_HELP)
    .option('--rows <count>', 'how many rows to look at; default 10000', wholeNumber),
).action(infer);

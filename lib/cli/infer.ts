import { Command } from 'commander';
import { inferSpec, type Spec } from '../index.ts';
import { addInputFlags, inputOptions, type ReadFlags, wholeNumber } from './flags.ts';

interface Flags extends ReadFlags {
  rows?: number;
}

/** JSON on one line, spaced as a person would write it. Only the layout has line ends, as strings escape theirs. */
function inline(value: unknown): string {
  return JSON.stringify(value, null, 1)
    .replaceAll(/(?<=\[)\n *|\n *(?=\])/g, '')
    .replaceAll(/\n */g, ' ');
}

function formatSpec({ features = [], ...rest }: Spec): string {
  const heading = Object.entries(rest).map(([key, value]) => `  "${key}": ${inline(value)},`);
  const lines = features.map((feature) => `    ${inline(feature)}`).join(',\n');
  return ['{', ...heading, '  "features": [', lines, '  ]', '}'].join('\n');
}

async function infer(inputs: string[], flags: Flags): Promise<void> {
  console.log(formatSpec(await inferSpec(inputs, { input: inputOptions(flags), rows: flags.rows })));
}

export const inferCommand = addInputFlags(
  new Command('infer')
    .description('print a draft spec, from the first rows of the input')
    .argument('<input...>', 'files, folders or globs; - for standard input')
    .option('--rows <count>', 'how many rows to look at; default 10000', wholeNumber),
).action(infer);

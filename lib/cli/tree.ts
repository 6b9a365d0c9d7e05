import { Command, Option } from 'commander';
import { buildTree, type TreeOptions } from '../index.ts';
import { addInputFlags, commaList, INPUT_HELP, inputOptions, type ReadFlags, wholeNumber } from './flags.ts';
import { formatCount } from './format.ts';

async function saveTree(inputs: string[], flags: ReadFlags & Omit<TreeOptions, 'input'>): Promise<void> {
  const { id, category, attributes, numeric, fanOut, keyType, out, overwrite } = flags;
  const options = { id, category, attributes, numeric, fanOut, keyType, out, overwrite, input: inputOptions(flags) };
  const tree = await buildTree(inputs, options);
  const nodeLevels: Int32Array = tree.getChild('tree_level')?.toArray();
  const levels = nodeLevels[nodeLevels.length - 1] + 1;
  const items = nodeLevels.length - nodeLevels.indexOf(levels - 1);
  console.error(
    `Saved a tree of ${formatCount(items)} items, ${formatCount(tree.numRows)} nodes and ${levels} levels to ${out}.`,
  );
}

export const treeCommand = addInputFlags(
  new Command('tree')
    .description('build and save a tree of items, for the tdm sampler')
    .argument('<items...>', INPUT_HELP)
    .requiredOption('--id <column>', 'the item keys')
    .requiredOption('--category <column>', 'what items are sorted by')
    .requiredOption('--out <folder>', 'where to save the tree')
    .option('--attributes <a,b>', "columns of which a node takes its items' most frequent value", commaList)
    .option('--numeric <a,b>', "columns of which a node takes its items' mean", commaList)
    .option('--fan-out <count>', 'the most children of a node; default 2', wholeNumber)
    .addOption(
      new Option('--key-type <type>', 'text keeps the id 7.0 apart from 7; default auto').choices(['auto', 'text']),
    )
    .option('--overwrite', 'replace existing output'),
).action(saveTree);

// Trees as plain rows of `item` and `tree_parent`, and what TDM must do with them.
import * as assert from 'uvu/assert';
import { tableOf } from './arrow-tables.ts';
import { numbersFrom, rowsOf } from './sampling-specs.ts';

/** TorchEasyRec's tree over the items 10 to 14. */
export const FIVE_ITEM_TREE = rowsOf({
  item: [15, 16, 17, 18, 19, 20, 21, 14, 13, 12, 11, 10],
  tree_parent: [null, 15, 15, 16, 16, 17, 17, 18, 18, 19, 20, 21],
});

/** The root is 0, and the children of n are `fanOut` * n + 1 and those that follow. */
export function fullTree(fanOut, levels) {
  return numbersFrom(0, (fanOut ** levels - 1) / (fanOut - 1)).map((item) => ({
    item,
    tree_parent: item === 0 ? null : Math.floor((item - 1) / fanOut),
  }));
}

export const treeTable = (nodes, types) => tableOf({ item: 'int32', tree_parent: 'int32', ...types }, nodes);

/** The nodes from the root down to `item`. */
export function pathTo(nodes, item) {
  const parent = nodes.find((node) => node.item === item).tree_parent;
  return parent === null ? [item] : [...pathTo(nodes, parent), item];
}

/** The items on each level, the root's first. */
export function levelsOf(nodes) {
  const levels = [];
  for (const { item } of nodes) {
    const level = pathTo(nodes, item).length - 1;
    levels[level] = [...(levels[level] ?? []), item];
  }
  return levels;
}

/**
 * Checks a batch's item column, `found`, against its `inputs`, with `counts` negatives a level and the `kept` middle
 * levels. Gives `{ row, block }` for each of its rows: the input row that it came from, and the block that it is in.
 */
export function checkExpansion(found, { nodes, inputs, counts, kept = numbersFrom(1, counts.length - 2) }) {
  const levels = levelsOf(nodes);
  const paths = inputs.map((item) => pathTo(nodes, item));
  const known = [...inputs, ...paths.flatMap((path) => kept.map((level) => path[level]))];
  assert.equal(found.slice(0, known.length), known, 'the inputs and their ancestors');

  const origins = [
    ...inputs.map((_, row) => ({ row, block: 'input' })),
    ...inputs.flatMap((_, row) => kept.map(() => ({ row, block: 'positive' }))),
  ];
  for (const [row, path] of paths.entries()) {
    for (const level of [...kept, counts.length - 1]) {
      const drawn = found.slice(origins.length, origins.length + counts[level]);
      const allowed = levels[level].filter((item) => item !== path[level]);
      const where = `row ${row} drew ${drawn} on level ${level}`;
      for (const item of drawn) assert.ok(allowed.includes(item), where);
      assert.is(new Set(drawn).size, Math.min(counts[level], allowed.length), where);
      origins.push(...drawn.map(() => ({ row, block: 'negative' })));
    }
  }
  assert.is(found.length, origins.length, 'the count of rows');
  return origins;
}

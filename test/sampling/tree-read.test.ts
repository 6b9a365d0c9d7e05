import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildTree, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readTree } from '../../dist/jobs/tree/read-tree.js';
import { tableOf } from '../support/arrow-tables.ts';
import { denseOf, idsOf } from '../support/batch-columns.ts';
import { columnsOf, placeOf } from '../support/raw-tables.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import {
  DOWNWARD_EDGES,
  FIVE_ITEMS,
  FIVE_NODES,
  FIVE_OPTIONS,
  TORCH_NODES,
  torchEdges,
  UPWARD_EDGES,
} from '../support/trees.ts';

const items = scratchFile('items.csv', FIVE_ITEMS);
const attributes = ['category', 'price'];
const read = (tree) => readTree(tree, { id: 'item', columns: ['item', ...attributes] });

async function savedTree() {
  const out = scratchPath('items.tree');
  await buildTree(items, { ...FIVE_OPTIONS, out });
  return out;
}

function torchTree(edges, nodes = TORCH_NODES) {
  return { source: scratchFile('nodes.txt', nodes), edges: scratchFile('edges.txt', torchEdges(edges)), attributes };
}

const torchFolder = (name, edges) => scratchFolder({ 'node_table.txt': TORCH_NODES, [name]: torchEdges(edges) });
const ownNodes = FIVE_NODES.map(([id, category, price, , parent]) => `${id},${category},${price},${parent ?? ''}\n`);

const FORMS = {
  'a saved tree': savedTree,
  'a built Table': () => buildTree(items, FIVE_OPTIONS),
  'a table of parents': () => ({
    source: scratchFile('nodes.csv', `id,category,price,up\n${ownNodes.join('')}`),
    rename: { id: 'item', up: 'tree_parent' },
  }),
  "TorchEasyRec's edges to ancestors": () => torchTree(UPWARD_EDGES),
  'those edges in any order, and repeated': () => torchTree(`${UPWARD_EDGES.split(' ').reverse().join(' ')} 14>18`),
  "TorchEasyRec's edges to children": () => ({
    ...torchTree(DOWNWARD_EDGES),
    attributes: ['tree_level', 'item', ...attributes],
  }),
  'a folder with edge_table.txt': () => ({ source: torchFolder('edge_table.txt', UPWARD_EDGES), attributes }),
  'a folder with predict_edge_table.txt': () => ({
    source: torchFolder('predict_edge_table.txt', DOWNWARD_EDGES),
    attributes: ['item', ...attributes],
  }),
};

for (const [form, make] of Object.entries(FORMS)) {
  test(`${form} gives each item its ancestors and their attributes`, async () => {
    const features = [
      { name: 'item', kind: 'sparse', ids: { method: 'identity' } },
      { name: 'price', kind: 'dense' },
    ];
    const sampler = { type: 'tdm', tree: await make(), id: 'item', features: ['item', 'price'], negativesPerLevel: 0 };
    const rows = tableOf({ item: 'int32' }, [{ item: 10 }, { item: 14 }, { item: 12 }]);
    const batch = await (await fit({ features, sampler }, rows)).encode(rows, { mode: 'eval' });
    assert.equal(idsOf(batch, 'item').flat().map(Number), [10, 14, 12, 17, 21, 16, 18, 16, 19]);
    assert.equal(denseOf(batch, 'price'), [1, 9, 5, 2, 1, 7, 8, 7, 5]);
  });
}

test("TorchEasyRec's placeholder is left out, and rows keep their numbers", async () => {
  const tree = torchTree(UPWARD_EDGES);
  const table = await read(tree);
  assert.equal(
    (await columnsOf(table)).tree_parent,
    FIVE_NODES.map(([, , , , parent]) => String(parent ?? '')),
  );
  assert.equal(placeOf(table, 0), { file: tree.source, row: 1, line: 3 });
  assert.is(table.weightColumn, 'weight');
});

test('tree_weight weighs the nodes of a table', async () => {
  const table = await read({
    source: scratchFile('nodes.csv', 'item,category,price,tree_parent,tree_weight\n1,a,1,,2\n'),
  });
  assert.equal((await columnsOf(table))[table.weightColumn], ['2']);
});

for (const [problem, tree, expected] of [
  ['an unknown node', torchTree(`${UPWARD_EDGES} 10>99`), { line: 12, words: ['"99"', 'edges.txt'] }],
  ['two parents', torchTree(`${DOWNWARD_EDGES} 19>14`), { line: 14, words: ['node "14"', '"18" and "19"'] }],
  ['paths that disagree', torchTree(UPWARD_EDGES.replace('13>16', '13>17')), { words: ['node "18"', '"16" and "17"'] }],
  ['two ancestors on a level', torchTree(`${UPWARD_EDGES} 14>19`), { words: ['node "14"', '"18" and "19"'] }],
  ['a word for a level', torchTree(UPWARD_EDGES, TORCH_NODES.replace('\t0,', '\ttop,')), { line: 3, words: ['"top"'] }],
  [
    'too few attribute names',
    { ...torchTree(UPWARD_EDGES, TORCH_NODES.replaceAll('.0\n', '.0,x\n')) },
    { line: 2, words: ['5 attributes'] },
  ],
  ['nodes with no edges', { ...torchTree(UPWARD_EDGES), edges: undefined }, { words: ['"edges"'] }],
  [
    'a folder with no edges',
    { source: scratchFolder({ 'node_table.txt': TORCH_NODES }) },
    { code: 'IO', words: ['"edges"'] },
  ],
]) {
  test(`it refuses ${problem}`, () => assertRefused(() => read(tree), { code: 'BAD_DATA', ...expected }));
}

const edit = (from, to) => (path) => writeFileSync(path, readFileSync(path, 'latin1').replace(from, to), 'latin1');

for (const [problem, name, damage, words] of [
  ['a changed file', 'table-0.arrow', edit('category', 'cAtegory'), ['checksum']],
  ['a missing file', 'table-0.arrow', rmSync, ['missing']],
  ['a changed manifest', 'manifest.json', edit('"levels": 4', '"levels": 5'), ['changed']],
  ['a manifest cut short', 'manifest.json', edit(/}\n$/, ''), ['not JSON']],
  ['a newer version', 'manifest.json', edit('"version": 1', '"version": 2'), ['version 2', 'Upgrade']],
  ['another format', 'manifest.json', edit('serrate-tree', 'serrate-encoder'), ['not a Serrate tree']],
]) {
  test(`a saved tree is refused for ${problem}`, async () => {
    const source = await savedTree();
    damage(join(source, name));
    await assertRefused(() => read({ source }), { code: 'INCOMPATIBLE', file: join(source, name), words });
  });
}

test('a saved tree is replaced only with overwrite, and by a whole one', async () => {
  const out = await savedTree();
  await assertRefused(() => buildTree(items, { ...FIVE_OPTIONS, out }), { code: 'IO', words: ['overwrite'] });
  await assertRefused(() => buildTree(items, { ...FIVE_OPTIONS, id: 'no', out, overwrite: true }), {
    code: 'BAD_DATA',
  });
  assert.equal(readdirSync(dirname(out)), ['items.tree']);
  assert.is((await columnsOf(await read({ source: out }))).item.length, 12);
  await buildTree(items, { ...FIVE_OPTIONS, fanOut: 5, out, overwrite: true });
  assert.is((await columnsOf(await read({ source: out }))).item.length, 6);
});

test.run();

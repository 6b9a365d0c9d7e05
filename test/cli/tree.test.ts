import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromIPC } from 'apache-arrow';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readSpec } from '../../dist/cli/spec-flag.js';
import { idsOf } from '../support/batch-columns.ts';
import { parseJsonLines, runSerrate } from '../support/processes.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { cellsOf, FIVE_ITEMS, FIVE_NODES } from '../support/trees.ts';

const treeArguments = (out) => [
  'tree',
  '-',
  '--id',
  'item',
  '--category',
  'category',
  '--numeric',
  'price',
  '--out',
  out,
];

test('tree saves nodes that any Arrow reader opens, and a spec beside them can use', () => {
  const features = [{ name: 'item', kind: 'sparse', ids: { method: 'identity' } }];
  const sampler = { type: 'tdm', tree: 'items.tree', id: 'item', features: ['item'], negativesPerLevel: 0 };
  const folder = scratchFolder({ 'spec.json': JSON.stringify({ features, sampler }), 'clicks.csv': 'item\n10\n' });
  const { stdout, stderr } = runSerrate(treeArguments(join(folder, 'items.tree')), { input: FIVE_ITEMS });
  assert.is(stdout, '');
  assert.match(stderr, '5 items, 12 nodes and 4 levels');
  assert.equal(cellsOf(tableFromIPC(readFileSync(join(folder, 'items.tree/table-0.arrow')))), FIVE_NODES);

  const encoded = runSerrate(['encode', join(folder, 'clicks.csv'), '--spec', join(folder, 'spec.json')]);
  assert.equal(idsOf(parseJsonLines(encoded.stdout), 'item').flat().map(Number), [10, 17, 21]);
});

test('tree tells bad usage from bad data', () => {
  const args = treeArguments(scratchPath('items.tree'));
  assert.match(runSerrate([...args, '--fan-out', '1'], { status: 2 }).stderr, 'fanOut');
  assert.match(runSerrate(args, { status: 1, input: `${FIVE_ITEMS}10,b,1\n` }).stderr, 'item "10"');
});

test("a sampler's paths are relative to the spec file", async () => {
  const samplerUnder = (root) => ({
    items: [`${root}a.csv`, '/b.csv', 's3://bucket/c.csv'],
    tree: { source: `${root}nodes.txt`, edges: `${root}edges.txt` },
    positives: '-',
    hard: { edges: { source: [`${root}hard/*.csv`] } },
  });
  const path = scratchFile('spec.json', JSON.stringify({ sampler: samplerUnder('') }));
  assert.equal((await readSpec(path)).sampler, samplerUnder(path.replace('spec.json', '')));
});

test.run();

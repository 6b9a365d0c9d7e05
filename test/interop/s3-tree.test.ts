import { buildTree } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readTree } from '../../dist/jobs/tree/read-tree.js';
import { columnsOf } from '../support/raw-tables.ts';
import { contentsOf, scratchFile, scratchPath } from '../support/scratch.ts';
import { FIVE_ITEMS, FIVE_NODES, FIVE_OPTIONS, TORCH_NODES, torchEdges, UPWARD_EDGES } from '../support/trees.ts';
import { newBucket } from './support/s3-buckets.ts';

const PARENTS = FIVE_NODES.map(([, , , , parent]) => String(parent ?? ''));

async function parentsIn(tree) {
  return (await columnsOf(await readTree(tree, { id: 'item', columns: ['item'] }))).tree_parent.map((key) =>
    String(key ?? ''),
  );
}

test('a tree built from S3 and saved there has the bytes of a local one, and is read back', async () => {
  const bucket = await newBucket({ 'items.csv': FIVE_ITEMS });
  const local = scratchPath('tree');
  await buildTree(scratchFile('items.csv', FIVE_ITEMS), { ...FIVE_OPTIONS, out: local });
  await buildTree(bucket.url('items.csv'), { ...FIVE_OPTIONS, out: bucket.url('tree') });
  assert.equal(await bucket.contents('tree/'), contentsOf(local));
  assert.equal(await parentsIn({ source: bucket.url('tree') }), PARENTS);
});

test("TorchEasyRec's tables are read from S3", async () => {
  const bucket = await newBucket({
    'tree/node_table.txt': TORCH_NODES,
    'tree/edge_table.txt': torchEdges(UPWARD_EDGES),
  });
  assert.equal(await parentsIn({ source: bucket.url('tree'), attributes: ['category', 'price'] }), PARENTS);
});

test.run();

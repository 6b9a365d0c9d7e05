// A tree over the items of a click log, TDM batches from it, and a search down it.
//
//   node examples/tdm.mjs behaviour.csv
import { buildTree, fit, retrieve } from 'serrate';

const [path] = process.argv.slice(2);
if (path === undefined) throw new Error('Give the path of a file of user, item, category, action and time.');
const input = { columns: ['user', 'item', 'category', 'action', 'time'] };

const tree = await buildTree(path, { id: 'item', category: 'category', input });
console.log(`nodes: ${tree.numRows}`);

const encoder = await fit(
  {
    input,
    labels: [{ name: 'clicked', value: 1 }],
    features: [
      { name: 'user', kind: 'sparse' },
      { name: 'item', kind: 'sparse' },
      { name: 'category', kind: 'sparse' },
    ],
    sampler: { type: 'tdm', tree, id: 'item', features: ['item', 'category'], negativesPerLevel: 6 },
  },
  path,
);

let rows = 0;
let positives = 0;
const loader = encoder.batches(path, { batchSize: 256, mode: 'train', seed: 1 });
for await (const batch of loader) {
  rows += batch.rows;
  for (const label of batch.labels.clicked) positives += Number(label);
  batch.release();
}
console.log(`clicks: ${loader.stats.rows}\npositives: ${positives}\nnegatives: ${rows - positives}`);

// In place of a model, this scorer knows each user's last item, and gives 1 to the nodes on the way to it.
const parents = new Map(tree.toArray().map((node) => [String(node.item), node.tree_parent?.toString()]));
const lastItems = new Map();
for await (const { kept } of encoder.batches(path, { mode: 'predict', keep: ['user', 'item'] })) {
  for (const { user, item } of kept ?? []) lastItems.set(user, item);
}
const ways = [...lastItems.values()].map((item) => {
  const way = new Set();
  for (let node = item; node !== undefined; node = parents.get(node)) way.add(node);
  return way;
});

const users = [...lastItems.keys()].map((user) => ({ user }));
const best = await retrieve(encoder, users, {
  count: 3,
  score: (_batch, candidates) =>
    Array.from(candidates.keys, (key, row) => Number(ways[candidates.users[row]].has(key))),
});
for (const [at, { user }] of users.entries()) console.log(`best for ${user}: ${best.getChild('keys')?.get(at).get(0)}`);

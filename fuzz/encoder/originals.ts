// Sound encoders that between them store every kind of file and field.
import { Table, vectorFromArray } from 'apache-arrow';
import { fit, type Spec } from 'serrate';
import { type Folder, readFolder } from '../../test/support/signed-folder.ts';

const tableOf = (columns: Record<string, unknown[]>): Table =>
  new Table(Object.fromEntries(Object.entries(columns).map(([name, cells]) => [name, vectorFromArray(cells)])));

export const ROWS = tableOf({
  click: [1, 0, 1, 0],
  user: ['ann', 'bob', 'ann', 'a user with a long name'],
  item: ['c', 'd', 'c', 'e'],
  price: [1.5, null, 3, 40],
  tags: ['x|y', '', 'y', '123456789012'],
  history: ['c;d', 'd;e;c', 'e;c', 'c;c'],
  lhs: [0, 1, 2, 1],
  rel: ['buys', 'buys', 'likes', 'buys'],
  rhs: [2, 2, 0, 1],
});

const items = tableOf({
  item: ['root', 'a', 'b', 'c', 'd', 'e', 'f'],
  tree_parent: [null, 'root', 'root', 'a', 'a', 'b', 'b'],
  price: [1, 2, null, 4, 5, 6, 7],
  tags: ['x', '', 'y|z', null, 'x', 'y', 'w'],
  share: [1, 1, 2, 3, 1, 1, 1],
});
const edges = tableOf({ user: ['ann', 'bob'], item: ['c', 'f'], weight: [1, 2] });

const plain: Spec = {
  labels: ['click'],
  features: [
    { name: 'user', kind: 'sparse', ids: { method: 'vocabulary', unknown: { buckets: 2 } } },
    { name: 'item', kind: 'sparse' },
    { name: 'price', kind: 'dense', fill: 'mean', normalize: { method: 'zscore' }, maskable: true },
    { name: 'band', column: 'price', kind: 'sparse', fill: 'median', ids: { method: 'buckets', quantiles: 3 } },
    { name: 'tags', kind: 'sparse', separator: '|', ids: { method: 'vocabulary', values: { x: 7, y: 3 } } },
    { name: 'history', kind: 'sparse', sequence: { maxLength: 3 }, ids: { method: 'vocabulary', shareWith: 'item' } },
  ],
};
const fed = { id: 'item', features: ['item', 'price', 'band', 'tags'] };
const byUser = { user: 'user', positives: edges, hard: { edges, count: 1 } };
const relations = ['buys', 'likes'].map((name) => ({ name, lhs: 'node', rhs: 'node' }));

const SPECS: Spec[] = [
  { ...plain, mask: { probability: 0.5 } },
  { ...plain, sampler: { type: 'negative', items, ...fed, ...byUser, count: 2, weight: { countPower: 0.75 } } },
  { ...plain, sampler: { type: 'tdm', tree: items, ...fed, negativesPerLevel: [0, 1, 2] } },
  { ...plain, sampler: { type: 'sequence', items, ...fed, history: 'history', count: 2, weight: 'share' } },
  {
    ...plain,
    joins: [
      { source: items, on: 'item', rename: { share: 'stock', tree_parent: 'shelf' } },
      { source: edges, on: ['user', 'item'], unmatched: 'missing' },
    ],
    features: [
      { name: 'stock', kind: 'dense' },
      { name: 'shelf', kind: 'sparse' },
      { name: 'weight', kind: 'dense' },
    ],
  },
  {
    ...plain,
    features: [
      { name: 'item', kind: 'dense', statistic: { method: 'target', label: 'click', folds: 2 } },
      {
        name: 'pair',
        kind: 'sparse',
        columns: ['user', 'item'],
        statistic: { method: 'count' },
        ids: { method: 'buckets', quantiles: 2 },
      },
    ],
  },
  { edges: { tables: [{ name: 'node', size: 3 }], relations, negatives: { count: 1 } } },
];

/** Each is saved at `path` for a moment. */
export async function makeOriginals(path: string): Promise<Folder[]> {
  const folders: Folder[] = [];
  for (const spec of SPECS) {
    await (await fit(spec, ROWS, { device: 'cpu', threads: 1 })).save(path, { overwrite: true });
    folders.push(readFolder(path));
  }
  return folders;
}

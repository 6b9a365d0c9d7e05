// A batch of each form that a sampler or edges can give, from three clicks.
import { fit } from 'serrate';
import { scratchFile } from './scratch.ts';

const identity = { kind: 'sparse', ids: { method: 'identity' } };
const items = scratchFile('items.csv', 'item,price,tags\n1,0.5,1|2\n2,1.5,\n3,2.5,3\n4,3.5,4|5\n5,4.5,6\n');
const hardEdges = scratchFile('hard.csv', 'user,item\n7,4\n7,5\n9,3\n');
const tree = scratchFile('tree.csv', 'item,tree_parent\n30,\n20,30\n21,30\n1,20\n2,20\n3,21\n4,21\n');
const fed = { id: 'item', features: ['item', 'price', 'tags'] };

const user = { name: 'user', ...identity };
const item = { name: 'item', ...identity, fill: 0 };
const features = [
  user,
  item,
  { name: 'price', kind: 'dense' },
  { name: 'tags', ...identity, separator: '|', sequence: {} },
];
const negative = { type: 'negative', items, ...fed, count: 2, user: 'user', hard: { edges: hardEdges, count: 2 } };

export const sampledClicks = scratchFile(
  'clicks.csv',
  'click,user,item,seen,rel\n1,7,1,1;2;3,a\n0,8,2,2;1,a\n1,9,1,3;1,b\n',
);

export const sampledSpecs = {
  negative: { labels: ['click'], features, sampler: negative },
  merged: { labels: ['click'], features, sampler: { ...negative, mergeGroups: true } },
  sequence: {
    labels: ['click'],
    features: [...features, { name: 'seen', ...identity, sequence: {} }],
    sampler: { type: 'sequence', items, ...fed, history: 'seen', count: 2 },
  },
  tdm: {
    labels: ['click'],
    features: [user, item],
    sampler: { type: 'tdm', tree, id: 'item', features: ['item'], negativesPerLevel: 1 },
  },
  edges: {
    edges: {
      tables: [{ name: 'user' }, { name: 'item' }],
      relations: { lhs: 'user', rhs: 'item' },
      columns: { lhs: 'user', rhs: 'item' },
      negatives: { count: 2 },
    },
  },
};

export async function sampledBatch(form, options = {}, spec = sampledSpecs[form]) {
  const encoder = await fit(spec, sampledClicks);
  for await (const batch of encoder.batches(sampledClicks, { mode: 'train', shuffle: false, ...options })) return batch;
}

/** All of a batch but `kept`, as `jsonl` spells it. */
export function plainBatch({ kept: _, ...fields }) {
  const spell = (_key, value) =>
    ArrayBuffer.isView(value) ? [...value] : typeof value === 'bigint' ? String(value) : value;
  return JSON.parse(JSON.stringify(fields, spell));
}

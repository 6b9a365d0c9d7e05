// A small input with a feature of every shape, and the rows that it must become, written out in full.
import { createEncoder, openWriter } from 'serrate';
import { scratchFile, scratchPath } from './scratch.ts';

const identity = { kind: 'sparse', ids: { method: 'identity' } };

export const shapesSpec = {
  labels: [{ name: 'click', type: 'int32' }],
  sampleWeights: ['share'],
  features: [
    { name: 'price', kind: 'dense' },
    { name: 'place', kind: 'dense', separator: '|', width: 2 },
    { name: 'times', kind: 'dense', sequence: {} },
    { name: 'path', kind: 'dense', separator: '|', width: 2, sequence: {} },
    { name: 'user', ...identity, fill: 0 },
    { name: 'item', ...identity },
    { name: 'tags', ...identity, separator: '|', weighted: true },
    { name: 'seen', ...identity, sequence: {} },
    { name: 'carts', ...identity, separator: '|', sequence: {} },
  ],
};

export const shapesFile = scratchFile(
  'shapes.csv',
  `click,share,price,place,times,path,user,item,tags,seen,carts,note
1,0.5,1.5,1|2,3;4,1|2;3|4,7,1,5:0.5|6:2,1;2,1|2;3,=1+1
0,1,,3|4,,,,2,,,,"a,""b"""
1,2,-2,5|6,5,5|6,9,,8:4,3,4,plain
`,
);

export const shapesColumns = {
  price: [1.5, 0, -2],
  place: [
    [1, 2],
    [3, 4],
    [5, 6],
  ],
  times: [[3, 4], [], [5]],
  path: [
    [
      [1, 2],
      [3, 4],
    ],
    [],
    [[5, 6]],
  ],
  user: [7, 0, 9],
  item: [[1], [2], []],
  tags: [[5, 6], [], [8]],
  tags_weights: [[0.5, 2], [], [4]],
  seen: [[1, 2], [], [3]],
  carts: [[[1, 2], [3]], [], [[4]]],
  click: [1, 0, 1],
  share: [0.5, 1, 2],
};
export const shapesNotes = ['=1+1', 'a,"b"', 'plain'];

/** Writes the input in batches of two, each released as soon as it may be. */
export async function writeShapes(name, options = {}) {
  const path = scratchPath(name);
  const writer = await openWriter(path);
  const encoder = await createEncoder(shapesSpec);
  for await (const batch of encoder.batches(shapesFile, { batchSize: 2, ...options })) {
    await writer.write(batch);
    batch.release();
  }
  return { path, ...(await writer.close()) };
}

/** Each item is a batch or a table, or the arguments of a write. */
export async function writeAll(name, items, options = {}) {
  const path = scratchPath(name);
  const writer = await openWriter(path, options);
  for (const item of items) await writer.write(...[item].flat());
  return { path, ...(await writer.close()) };
}

// The passes behind `draws.json`, over version 1's encoders. It was made from them: only add.
import { join } from 'node:path';
import { loadEncoder } from 'serrate';
import { collect } from '../../support/batch-columns.ts';
import { scratchFile } from '../../support/scratch.ts';
import { SHOP_FILES } from './shop.ts';

const orders = (rows) => `click,user,item,seen\n${rows.join('\n')}\n`;
/** Each leaves several items to draw from. */
const SOURCES = {
  negative: orders(Array(8).fill('1,cy,12,')),
  tdm: SHOP_FILES['orders.csv'],
  sequence: orders(Array(8).fill('1,cy,12,10;11;12')),
  edges: `${SHOP_FILES['graph.csv']}ann,buys,1\nbob,buys,2\nann,follows,cy\n`,
};

const drawsIn = ({ sparse, items, negativeEdges = [] }) =>
  [...(items ?? { sparse }).sparse.values, ...negativeEdges].join(' ');

/** For each sampler and way to call it, the ids of every batch. */
export async function drawsOf(folder, options) {
  const draws = {};
  for (const [name, text] of Object.entries(SOURCES)) {
    const encoder = await loadEncoder(join(folder, name), options);
    for (const mode of ['train', 'eval']) {
      const pass = { mode, seed: 5, epoch: 1, batchSize: 4, shard: { index: 1, count: 2 } };
      const file = scratchFile('rows.csv', text);
      const batches = [
        ...(await collect(encoder.batches(file, { mode, batchSize: 4 }))),
        ...(await collect(encoder.batches(file, pass))),
      ];
      draws[`${name} in ${mode}`] = batches.map(drawsIn);
    }
  }
  return draws;
}

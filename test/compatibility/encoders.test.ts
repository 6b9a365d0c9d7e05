// Encoders, trees and parts that a release stored open whole. Each case leaves one possible draw, or sorts the draws.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fit, fitShard, loadEncoder, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { denseOf, idsOf, labelsOf } from '../support/batch-columns.ts';
import { ascending } from '../support/numbered-sources.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';
import { checkClickEncoder } from './stored/check-clicks.ts';
import { clickTable, TRAINING } from './stored/clicks.ts';
import { drawsOf } from './stored/draws.ts';
import { SHOP_FILES, SHOP_SPECS } from './stored/shop.ts';
import { VERSIONS } from './stored/versions.ts';
import { amongInputs } from './stored/write-fixtures.ts';

const EVAL = { mode: 'eval' };
const flatIds = (batch, name) => idsOf(batch, name).flat();

/** Ann orders 13 and has liked 11 and 12, which leaves 10. Her hard edges, by weight, go to 13 and 11. */
async function checkNegatives(encoder) {
  const batch = await encoder.encode([{ click: 1, user: 'ann', item: 13 }], EVAL);
  assert.equal(flatIds(batch, 'user'), [2]);
  assert.equal(flatIds(batch.items, 'item'), [13, 10, 10, 10, 13, 11]);
  assert.equal(flatIds(batch.items, 'category'), [2, 3, 3, 3, 2, 2]);
  assert.equal(denseOf(batch.items, 'price'), [12, 2, 2, 2, 12, 4]);
  assert.equal([...batch.itemProbabilities], [1 / 8, 1, 1, 1, 1 / 8, 2 / 8]);
  assert.equal([...batch.hardNegativeIndices], [0, 0, 0, 1]);
}

/** Node 16 is over category a (items 11 and 13), and node 15 over b (10 and 12). A node has its items' mean price. */
async function checkTree(encoder) {
  const batch = await encoder.encode([{ click: 1, user: 'bob', item: 11 }], EVAL);
  const [items, categories, prices] = [flatIds(batch, 'item'), flatIds(batch, 'category'), denseOf(batch, 'price')];
  const nodes = Object.fromEntries(items.map((item, row) => [item, [categories[row], prices[row]]]));
  assert.equal([...items.slice(0, 3), ...ascending(items.slice(3))], [11, 16, 15, 10, 12, 13]);
  assert.equal(nodes, { 10: [3, 2], 11: [2, 4], 12: [3, 6], 13: [2, 12], 15: [3, 4], 16: [2, 8] });
  assert.equal(labelsOf(batch, 'click'), [1, 1, 0, 0, 0, 0]);
  assert.equal(flatIds(batch, 'user'), [3, 3, 3, 3, 3, 3]);
}

/** Only items 10 and 13 are in stock, and 13 is the target. */
async function checkSequence(encoder) {
  const batch = await encoder.encode([{ seen: '11;12;13' }], EVAL);
  assert.equal(idsOf(batch, 'seen'), [[11, 12]]);
  assert.equal(flatIds(batch.items, 'item'), [13, 10, 10]);
  assert.equal([...batch.itemProbabilities], [0.75, 1, 1]);
}

async function checkEdges(encoder) {
  const edges = [
    { lhs: 'bob', rel: 'buys', rhs: 3 },
    { lhs: 'cy', rel: 'follows', rhs: 'ann' },
    { lhs: 'new', rel: 1, rhs: 'bob' },
  ];
  const batch = await encoder.encode(edges, EVAL);
  assert.equal({ ...encoder.tableSizes }, { user: 5, item: 4, relations: 2 });
  assert.equal(idsOf(batch, 'user'), [[4], [], [3], [2], [1], [4]]);
  assert.equal(idsOf(batch, 'item'), [[], [3], [], [], [], []]);
  assert.equal([...batch.relations], [0, 1, 1]);
  assert.equal([...batch.negativeEdges], [2, 1, 1, 2, 1, 2, 2, 1]);
  assert.equal(encoder.decode('relations', [0, 1]), ['buys', 'follows']);
}

const ENCODERS = {
  encoder: checkClickEncoder,
  negative: checkNegatives,
  tdm: checkTree,
  sequence: checkSequence,
  edges: checkEdges,
};

const PARTS = {
  parts: { source: clickTable(TRAINING), check: checkClickEncoder },
  'negative-parts': { source: 'orders.csv', check: checkNegatives },
};

for (const { name: version, folder } of VERSIONS) {
  for (const [name, check] of Object.entries(ENCODERS)) {
    testEveryVariant(`${version}/${name} loads`, async (options) => {
      await check(await loadEncoder(join(folder, name), options), options);
    });

    test(`${version}/${name} loses nothing when it is saved again`, async () => {
      const copy = scratchPath(name);
      await (await loadEncoder(join(folder, name))).save(copy);
      await check(await loadEncoder(copy));
    });
  }

  testEveryVariant(`${version}/tree serves a new fit`, async (options) => {
    const spec = { ...SHOP_SPECS.tdm, sampler: { ...SHOP_SPECS.tdm.sampler, tree: join(folder, 'tree') } };
    await checkTree(await fit(spec, scratchFile('orders.csv', SHOP_FILES['orders.csv']), options));
  });

  for (const [name, { source, check }] of Object.entries(PARTS)) {
    testEveryVariant(`${version}/${name} merge`, async (options) => {
      await check(await merge(join(folder, name), options), options);
    });

    test(`${version}/${name}/0 merges with a part that is fitted now, with the defaults that it had`, async () => {
      const out = scratchPath('part');
      const { spec } = await merge(join(folder, name));
      await amongInputs(() => fitShard(spec, source, { shard: { index: 1, count: 2 }, out }));
      await check(await merge([join(folder, name, '0'), out]));
    });
  }
}

testEveryVariant("version 1's samplers draw what they drew", async (options) => {
  const drawn = JSON.parse(readFileSync(new URL('stored/draws.json', import.meta.url), 'utf8'));
  assert.equal(await drawsOf(VERSIONS[0].folder, options), drawn);
});

test("version 1's encoders keep 41.0 and [7] as the keys that they were", async () => {
  const { features } = (await loadEncoder(join(VERSIONS[0].folder, 'encoder'))).spec;
  const { keyType, bracketed } = features.find(({ name }) => name === 'tags');
  assert.equal([keyType, bracketed], ['text', false]);
});

test.run();

import { Binary, Table, vectorFromArray } from 'apache-arrow';
import { createEncoder, retrieve } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { assertFeatures, valuesOf } from '../support/sampling-assertions.ts';
import * as shop from '../support/sampling-shop.ts';
import { arrowOf, negativeSpec, rowsOf, tdmSpec } from '../support/sampling-specs.ts';
import { FIVE_ITEM_TREE, fullTree, levelsOf, pathTo, treeTable } from '../support/sampling-trees.ts';
import { testEveryVariant } from '../support/variants.ts';

const encoderOf = (nodes, options = { device: 'cpu' }) =>
  createEncoder(tdmSpec({ tree: treeTable(nodes), negativesPerLevel: 1 }), options);
const listsOf = (table, name) => [...table.getChild(name)].map((list) => [...list]);
const keysOf = (table) => listsOf(table, 'keys').map((keys) => keys.map(Number));

/** A `score` that looks only at the encoded batch. */
const scoring = (scoreOf) => (batch) => {
  const items = valuesOf(batch, 'item');
  return valuesOf(batch, 'user').map((user, row) => scoreOf(user, items[row]));
};

function plainSearch(nodes, scoreOf, { count, beam }) {
  let best = [nodes[0].item];
  for (let level = 1; level < levelsOf(nodes).length; level++) {
    const parents = best.slice(0, beam);
    const children = nodes.filter(({ tree_parent }) => parents.includes(tree_parent)).map(({ item }) => item);
    best = children.sort((a, b) => scoreOf(b) - scoreOf(a) || a - b);
  }
  return best.slice(0, count);
}

const binary = await encoderOf(fullTree(2, 5));
const twoUsers = rowsOf({ user: [1, 2] });

testEveryVariant('a scorer that knows the answer finds it, at any fan-out', async (options) => {
  for (const nodes of [FIVE_ITEM_TREE, fullTree(2, 7), fullTree(3, 4), fullTree(7, 3), fullTree(4, 2)]) {
    const leaves = levelsOf(nodes).at(-1);
    const paths = new Map(leaves.map((leaf) => [leaf, pathTo(nodes, leaf)]));
    const score = scoring((user, item) => Number(paths.get(user).includes(item)));
    const best = await retrieve(await encoderOf(nodes, options), arrowOf({ user: leaves }), { count: 1, score });
    assert.equal(
      listsOf(best, 'keys'),
      leaves.map((leaf) => [`${leaf}`]),
    );
    assert.equal(
      listsOf(best, 'scores'),
      leaves.map(() => [1]),
    );
  }
});

test('the search keeps the best of each level, ties to the earlier node, at any batch size', async () => {
  const nodes = fullTree(3, 5);
  const encoder = await encoderOf(nodes);
  const users = rowsOf({ user: [1, 2, 3, 4, 5] });
  for (const distinctScores of [1009, 3, 1]) {
    const scoreOf = (user, item) => ((user * 7919 + item * item * 31) % distinctScores) - 1;
    for (const search of [{ count: 2 }, { count: 4, beam: 5, batchSize: 7 }, { count: 1, beam: 1, batchSize: 1 }]) {
      const score = async (batch) => {
        assert.ok(batch.rows >= 1 && batch.rows <= (search.batchSize ?? 8192));
        return Float32Array.from(scoring(scoreOf)(batch));
      };
      const best = await retrieve(encoder, users, { ...search, score });
      const expected = users.map(({ user }) =>
        plainSearch(nodes, (item) => scoreOf(user, item), { beam: 4, ...search }),
      );
      assert.equal(keysOf(best), expected, `${distinctScores} scores, ${JSON.stringify(search)}`);
      assert.equal(
        listsOf(best, 'scores'),
        expected.map((items, at) => items.map((item) => scoreOf(at + 1, item))),
      );
    }
  }
});

test('levels that fit the beam are not scored', async () => {
  const levels = [];
  const score = (batch, { level }) => {
    levels.push([level, batch.rows]);
    return Array(batch.rows).fill(0);
  };
  await retrieve(binary, twoUsers, { count: 2, score });
  assert.equal(levels, [
    [3, 16],
    [4, 16],
  ]);
});

test('a node with fewer children gives each once, and a small tree gives all its leaves', async () => {
  const encoder = await encoderOf(FIVE_ITEM_TREE);
  const score = scoring((_, item) => (item === 18 || item === 19 ? 100 : item));
  assert.equal(keysOf(await retrieve(encoder, { user: 1 }, { count: 2, beam: 2, score })), [[14, 13]]);
  assert.equal(keysOf(await retrieve(encoder, { user: 1 }, { count: 9, score })), [[14, 13, 12, 11, 10]]);
});

testEveryVariant("the scorer's batch has the user's features beside the node's, and no mask", async (options) => {
  const oracle = await shop.plainEncoder();
  const encoder = await createEncoder(shop.shopTdm({}, { mask: { probability: 1, negativeProbability: 1 } }), options);
  const clicks = shop.shopClicks(4);
  for (const users of [clicks.map((row) => shop.only(row, shop.userNames)), shop.shopTable(clicks)]) {
    let scored = 0;
    const score = (batch, candidates) => {
      const rows = [...candidates.users].map((user, row) => shop.withItem(clicks[user], Number(candidates.keys[row])));
      assertFeatures(batch, oracle.encodeSync(rows));
      scored += batch.rows;
      return valuesOf(batch, 'item');
    };
    assert.equal(keysOf(await retrieve(encoder, users, { count: 1, batchSize: 10, score })), Array(4).fill([39]));
    assert.is(scored, 4 * (3 + 6 + 6));
  }
});

test('keys that are not UTF-8 come back as JavaScript would decode them', async () => {
  const pieces = ['41', '80', 'c3', 'c3a9', 'e0', 'e080', 'e282', 'e282ac', 'eda080', 'f09f', 'f09f98', 'f490', 'ff'];
  const leaves = [...new Set(pieces.flatMap((a) => pieces.map((b) => a + b)))].map((hex) => Buffer.from(hex, 'hex'));
  const root = Buffer.from('root');
  const tree = new Table({
    item: vectorFromArray([root, ...leaves], new Binary()),
    tree_parent: vectorFromArray([null, ...leaves.map(() => root)], new Binary()),
  });
  const features = ['user', 'item'].map((name) => ({ name, kind: 'sparse', ids: { method: 'hash', buckets: 9 } }));
  const encoder = await createEncoder(tdmSpec({ tree, negativesPerLevel: 1 }, { features }), { device: 'cpu' });
  const score = ({ rows }, { keys }) => {
    assert.equal(keys, leaves.map(String));
    return new Float32Array(rows);
  };
  const best = await retrieve(encoder, { user: 1 }, { count: leaves.length, score });
  assert.equal(Buffer.from(best.getChild('keys').data[0].children[0].values), Buffer.from(leaves.join('')));
  assert.equal(listsOf(best, 'keys'), [leaves.map(String)]);
});

test('no users give an empty table', async () => {
  const best = await retrieve(binary, [], { count: 2, score: () => assert.unreachable('nothing to score') });
  assert.equal([best.numRows, best.schema.names], [0, ['keys', 'scores']]);
});

test('a scorer must give a number for each row', async () => {
  const results = [
    () => undefined,
    () => [1],
    (rows) => Array(rows + 1).fill(0),
    (rows) => Array(rows).fill(Number.NaN),
    (rows) => new Float32Array(rows).fill(Number.NaN, 1),
    (rows) => new BigInt64Array(rows),
    (rows) => Array(rows).fill('high'),
  ];
  for (const result of results) {
    await assertRefused(() => retrieve(binary, twoUsers, { count: 2, score: ({ rows }) => result(rows) }), {
      code: 'BAD_OPTION',
      words: ['score'],
    });
  }
});

test("the scorer's error and the signal's reason reach the caller", async () => {
  const reason = new Error('stopped');
  assert.is(await errorOf(() => retrieve(binary, twoUsers, { count: 1, score: () => Promise.reject(reason) })), reason);

  const controller = new AbortController();
  let calls = 0;
  const score = ({ rows }) => {
    calls++;
    controller.abort(reason);
    return Array(rows).fill(0);
  };
  assert.is(await errorOf(() => retrieve(binary, twoUsers, { count: 1, score, signal: controller.signal })), reason);
  assert.is(calls, 1);
});

test('bad options, bad users and an encoder with no tree are refused', async () => {
  const good = { count: 2, score: scoring(() => 0) };
  for (const bad of [{ count: 0 }, { beam: 0 }, { batchSize: 0 }, { score: undefined }, { width: 2 }]) {
    await assertRefused(() => retrieve(binary, twoUsers, { ...good, ...bad }), {
      code: 'BAD_OPTION',
      words: Object.keys(bad),
    });
  }
  await assertRefused(() => retrieve(binary, rowsOf({ user: [1, -1] }), good), {
    code: 'BAD_DATA',
    row: 1,
    column: 'user',
  });
  const treeless = await createEncoder(negativeSpec({ items: arrowOf({ item: [1] }), count: 1 }), { device: 'cpu' });
  await assertRefused(() => retrieve(treeless, twoUsers, good), { code: 'BAD_OPTION', words: [/tdm/i] });
});

test.run();

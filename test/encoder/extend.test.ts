import { createEncoder, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { idsOf } from '../support/batch-columns.ts';
import { featureScenarios } from '../support/feature-scenarios.ts';
import { savedFolder } from '../support/fitted-parts.ts';
import { checkProperty } from '../support/properties.ts';
import { assertRefused } from '../support/refusals.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { contentsOf } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const letters = (text) => columnOf('utf8', [...text]);
const idsOfLetters = (encoder, text) => idsOf(encoder.encodeSync(letters(text)), 'x').flat();
const vocabulary = (ids) => sparseSpec({ ids: { method: 'vocabulary', ...ids } });

const reloaded = async (encoder, options) => loadEncoder(await savedFolder(encoder), options);

/** Each is the vocabulary's options, the letters of two fits, and then the ids of "abyz?". */
const EXTENSIONS = {
  'new keys follow the old ones, by their new count': [{}, 'aab', 'bbbbyzz', [2, 3, 5, 4, 1]],
  'minCount applies to all the data, and drops no old key': [{ minCount: 2 }, 'aabby', 'ayzzx', [2, 3, 4, 5, 1]],
  'maxSize counts the old keys': [{ maxSize: 3 }, 'ab', 'yzz', [2, 3, 1, 4, 1]],
  'an empty vocabulary is extended': [{ minCount: 2 }, 'ab', 'zz', [1, 1, 1, 2, 1]],
  'keys go on from 0 beside an unknown id': [{ unknown: { id: 0 } }, 'ab', 'z', [0, 1, 0, 2, 0]],
};

for (const [name, [ids, first, second, expected]] of Object.entries(EXTENSIONS)) {
  testEveryVariant(name, async (options) => {
    const fitted = await fit(vocabulary(ids), letters(first), options);
    const before = idsOfLetters(fitted, 'abyz?');
    for (const extend of [fitted, await reloaded(fitted, options)]) {
      const extended = await fit(extend.spec, letters(second), { ...options, extend });
      assert.equal(idsOfLetters(extend, 'abyz?'), before, 'the old encoder');
      extend.close();
      assert.equal(idsOfLetters(extended, 'abyz?'), expected);
      assert.equal(idsOfLetters(await reloaded(extended, options), 'abyz?'), expected, 'after save and load');
    }
  });
}

test('under random specs, no id, boundary or statistic moves', () =>
  checkProperty(60, featureScenarios({ printable: false }), async ({ spec, types, training, holdout }) => {
    // Every training key is kept, since a rare or unlisted one rightly changes its id once it is appended.
    const features = spec.features.map(({ ids, ...feature }) => ({
      ...feature,
      ...(ids && {
        ids: JSON.parse(JSON.stringify({ ...ids, minCount: undefined, maxSize: undefined, values: undefined })),
      }),
    }));
    const table = tableOf(types, training);
    const extend = await fit({ ...spec, features }, table);
    const extended = await fit(extend.spec, tableOf(types, holdout), { extend });
    assertBatch(await (await reloaded(extended)).encode(table), await extend.encode(table));
  }));

test('a lower maxSize drops no old key', async () => {
  const extend = await fit(vocabulary(), letters('aab'));
  assert.equal(idsOfLetters(await fit(vocabulary({ maxSize: 1 }), letters('z'), { extend }), 'abz'), [2, 3, 1]);
});

test('listed values keep their ids, and new keys follow the largest', async () => {
  const extend = await createEncoder(vocabulary({ values: { a: 7, b: 0 } }));
  assert.equal(idsOfLetters(await fit(extend.spec, letters('bbz'), { extend }), 'abz'), [7, 0, 8]);
});

test('a new feature is fitted afresh, or adds to the vocabulary that it shares', async () => {
  const extend = await fit(sparseSpec(), letters('ab'));
  const added = [
    { name: 'own', column: 'y', kind: 'sparse' },
    { name: 'y', kind: 'sparse', ids: { method: 'vocabulary', shareWith: 'x' } },
  ];
  const table = tableOf({ x: 'utf8', y: 'utf8' }, [{ x: 'b', y: 'z' }]);
  const extended = await fit({ features: [...added, ...extend.spec.features] }, table, { extend });
  assert.equal([...(await extended.encode(table)).sparse.values], [2, 4, 3]);
  assert.equal({ ...extended.tableSizes }, { own: 3, y: 5, x: 5 });
});

const CHANGES = {
  kind: denseSpec(),
  keyType: sparseSpec({ keyType: 'integer' }),
  ids: vocabulary({ unknown: { buckets: 2 } }),
};

for (const [key, spec] of Object.entries(CHANGES)) {
  test(`another ${key} cannot extend`, async () => {
    const extend = await fit(sparseSpec(), letters('12'));
    await assertRefused(() => fit(spec, letters('3'), { extend }), {
      code: 'INCOMPATIBLE',
      words: ['"x"', `"${key}"`],
    });
  });
}

test('only an open encoder is extended', async () => {
  const closed = await fit(sparseSpec(), letters('a'));
  closed.close();
  for (const extend of [closed, {}, 'folder']) {
    await assertRefused(() => fit(sparseSpec(), letters('b'), { extend }), { code: 'BAD_OPTION' });
  }
});

test('counts below minCount carry over, also through a saved encoder', async () => {
  const spec = vocabulary({ minCount: 5 });
  let encoder = await fit(spec, letters('aabbbbb'));
  const ids = [];
  for (const _day of [1, 2]) {
    encoder = await fit(spec, letters('aab'), { extend: await loadEncoder(await savedFolder(encoder)) });
    ids.push(idsOf(await encoder.encode(letters('ab')), 'x').flat());
  }
  assert.equal(ids, [
    [1, 2],
    [3, 2],
  ]);
});

test('only the most frequent of the rare keys carry over', async () => {
  const spec = vocabulary({ minCount: 3 });
  const keys = (count) => columnOf('utf8', [...Array.from({ length: count }, (_, key) => `${key}`), 'z', 'z']);
  const [small, large] = [await fit(spec, keys(100_000)), await fit(spec, keys(200_000))];
  const bytesOf = async (encoder) => Buffer.concat(Object.values(contentsOf(await savedFolder(encoder)))).length;
  assert.ok((await bytesOf(large)) < 1.1 * (await bytesOf(small)));
  assert.equal((await fit(spec, letters('z'), { extend: large })).decode('x', [2]), ['z']);
});

test('a full vocabulary says that it turned keys away', async () => {
  const spec = vocabulary({ maxSize: 2 });
  const extend = await fit(spec, letters('ab'));
  assert.equal(await warningsOf(() => fit(spec, letters('ab'), { extend })), []);
  assert.match((await warningsOf(() => fit(spec, letters('acd'), { extend }))).join(), /"x".* 2 new keys.*maxSize/);
});

test.run();

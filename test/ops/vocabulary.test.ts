import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { assertBatch, assertTableSizes } from '../support/batch-assertions.ts';
import { collect, idsOf } from '../support/batch-columns.ts';
import { atBlockSizes } from '../support/environment.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const MIN_COUNT_2 = { method: 'vocabulary', minCount: 2 };

const RESULTS = [
  ['keys count from 2 by falling count', {}, 'utf8', ['a', 'c', 'c', 'b', 'c', 'b'], [4, 2, 2, 3, 2, 3]],
  ['ties go by key bytes', {}, 'utf8', ['b', 'ab', 'a', 'B', '😀', '\uFF5E', 'é'], [5, 4, 3, 2, 8, 7, 6]],
  ['tied integers go by their text', {}, 'int32', [9, 10, -1], [4, 3, 2]],
  ['rare keys get 1', { ids: MIN_COUNT_2 }, 'utf8', ['a', 'b', 'a'], [2, 1, 2]],
  ['a vocabulary may keep nothing', { ids: MIN_COUNT_2 }, 'utf8', ['a', 'b'], [1, 1]],
  ['null and empty text are counted together', { fill: '', ids: MIN_COUNT_2 }, 'utf8', [null, 'a', ''], [2, 1, 2]],
  ['a fill is counted with the key that it spells', { fill: 7 }, 'utf8', ['1', null, '7'], [3, 2, 2]],
  ['NaN is a missing id', { fill: 'z' }, 'float64', [1, Number.NaN, null], [3, 2, 2]],
  ['NA and null are ordinary ids', {}, 'utf8', ['NA', 'null', 'NaN', '\\N'], [2, 5, 3, 4]],
  ['trailing NULs tell keys apart', { fill: '' }, 'utf8', ['', '\0', '\0\0', 'a', 'a\0'], [2, 3, 4, 5, 6]],
  ['neighbours past 2^53 are two keys', {}, 'int64', [9007199254740992n, 9007199254740993n], [2, 3]],
  ['a column of the null type is filled', { fill: 'z' }, 'null', [null, null], [2, 2]],
];

for (const [name, feature, type, values, expected] of RESULTS) {
  testEveryVariant(name, async (options) => {
    const table = columnOf(type, values);
    const encoder = await fit(sparseSpec(feature), table, options);
    assert.equal(idsOf(await encoder.encode(table), 'x').flat(), expected);
    assert.is(encoder.tableSizes.x, Math.max(...expected) + 1);
  });
}

testEveryVariant('an unseen key gets 1, and a missing row with no fill gets no id', async (options) => {
  const encoder = await fit(sparseSpec(), columnOf('utf8', ['a', null]), options);
  assert.equal(idsOf(await encoder.encode(columnOf('utf8', ['b', null, '', 'a'])), 'x'), [[1], [], [], [2]]);
  assert.equal(idsOf(await encoder.encode(columnOf('null', [null, null])), 'x'), [[], []]);
});

testEveryVariant('a fill that fit never saw is unseen', async (options) => {
  const encoder = await fit(sparseSpec({ fill: '' }), columnOf('utf8', ['a']), options);
  assert.equal(idsOf(await encoder.encode(columnOf('utf8', [null, '\0'])), 'x'), [[1], [1]]);
});

testEveryVariant('ids that look like numbers stay text', async (options) => {
  const file = scratchFile('ids.csv', 'x\n00001234\n1234\n1e500000\n2e600000\n');
  const encoder = await fit(sparseSpec(), file, options);
  assert.equal(idsOf(await collect(encoder.batches(file)), 'x'), [[2], [3], [4], [5]]);
});

testEveryVariant('an integer has one id as int64, int32, float and text', async (options) => {
  const chunks = [...columnOf('int64', [41, 42]).batches, ...columnOf('float64', [41, null]).batches];
  const encoder = await fit(sparseSpec({ ids: MIN_COUNT_2 }), chunks, options);
  for (const type of ['int32', 'int64', 'float32', 'float64']) {
    assert.equal(idsOf(await encoder.encode(columnOf(type, [41, 42])), 'x'), [[2], [1]], type);
  }
  assert.equal(idsOf(await encoder.encode(columnOf('utf8', ['41', '41.0', '041'])), 'x'), [[2], [2], [1]]);
});

testEveryVariant('the ends of int64 agree with their text', async (options) => {
  const ends = [-(2n ** 63n), 0n, 2n ** 63n - 1n];
  const encoder = await fit(sparseSpec(), columnOf('utf8', ends.map(String)), options);
  assert.equal(idsOf(await encoder.encode(columnOf('int64', ends)), 'x'), [[2], [3], [4]]);
});

for (const [type, value] of [
  ['float64', 41.5],
  ['float64', 2 ** 54],
  ['float32', 2 ** 25],
  ['float64', Infinity],
]) {
  testEveryVariant(`the ${type} ${value} is no id`, async (options) => {
    const bad = columnOf(type, [41, value]);
    const expected = { code: 'BAD_DATA', row: 1, column: 'x' };
    await assertRefused(() => fit(sparseSpec(), bad, options), expected);
    const encoder = await fit(sparseSpec(), columnOf('int32', [41]), options);
    await assertRefused(() => encoder.encode(bad), expected);
  });
}

testEveryVariant('one changed byte anywhere in a key of any length makes it unseen', async (options) => {
  const lengths = [...Array.from({ length: 40 }, (_, index) => index + 1), 255, 256, 257, 70_000];
  const known = lengths.map((length) => 'k'.repeat(length));
  const changed = known.flatMap((key) => {
    const positions = key.length < 300 ? [...Array(key.length).keys()] : [0, key.length >> 1, key.length - 1];
    return positions.map((at) => `${key.slice(0, at)}j${key.slice(at + 1)}`);
  });
  const encoder = await fit(sparseSpec(), columnOf('utf8', known), options);
  const knownIds = known.map((_, index) => index + 2);
  assert.equal(idsOf(await encoder.encode(columnOf('utf8', known)), 'x').flat(), knownIds);
  assert.equal([...new Set((await encoder.encode(columnOf('utf8', changed))).sparse.values)], [1]);
});

const manyKeys = Array.from({ length: 120_000 }, (_, index) => (index % 3 ? index.toString(16) : `long-key-${index}`));
const halfOfThem = manyKeys.filter((_, index) => index % 2 === 0);

testEveryVariant('a large vocabulary finds each of its keys and no other', async (options) => {
  const toRows = (keys) => keys.map((x) => ({ x }));
  const encoder = await fit(sparseSpec(), columnOf('utf8', halfOfThem), options);
  const reference = fitReference(sparseSpec(), toRows(halfOfThem));
  assertTableSizes(encoder, reference);
  assertBatch(await encoder.encode(columnOf('utf8', manyKeys)), reference.encode(toRows(manyKeys)));
});

testEveryVariant('counts are added up across blocks and threads before minCount applies', (options) =>
  atBlockSizes([1, 7], async () => {
    const table = columnOf('utf8', ['pair', ...halfOfThem.slice(0, 300), 'pair']);
    const encoder = await fit(sparseSpec({ ids: MIN_COUNT_2 }), table, { ...options, threads: 4 });
    assert.is(encoder.tableSizes.x, 3);
    assert.equal(idsOf(await encoder.encode(columnOf('utf8', ['pair'])), 'x'), [[2]]);
  }),
);

test.run();

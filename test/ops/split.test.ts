import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { idsOf } from '../support/batch-columns.ts';
import { sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const [UNSEEN, A, B, C] = [1, 2, 3, 4];
const BAR = { separator: '|' };

const RESULTS = [
  ['a separator gives several ids', BAR, 'utf8', ['a|b', '', null, 'c|c|z'], [[A, B], [], [], [C, C, UNSEEN]]],
  ['with no separator, text is one key', {}, 'utf8', ['a|b', 'a'], [[UNSEEN], [A]]],
  ['split values are not trimmed', BAR, 'utf8', ['a| b|c '], [[A, UNSEEN, UNSEEN]]],
  ['a separator may be several bytes', { separator: '::' }, 'utf8', ['a::b:c::c'], [[A, UNSEEN, C]]],
  ['an empty value gives no id', BAR, 'utf8', ['a||b', '|', '|a|'], [[A, B], [], [A]]],
  ['an empty value is filled in place', { ...BAR, fill: 'c' }, 'utf8', ['a||b', '|', ''], [[A, C, B], [C, C], [C]]],
  ['a list needs no separator', {}, 'list<utf8>', [['a', 'b'], [], null, ['c', null, '']], [[A, B], [], [], [C]]],
  ['a missing list or item is filled', { fill: 'c' }, 'list<utf8>', [[], null, ['a', null]], [[C], [C], [A, C]]],
  ['text in a list is split too', BAR, 'list<utf8>', [['a|b', 'c'], ['b']], [[A, B, C], [B]]],
];

for (const [name, feature, type, values, expected] of RESULTS) {
  testEveryVariant(name, async (options) => {
    const encoder = await fit(sparseSpec(feature), columnOf('utf8', ['a', 'b', 'c']), options);
    assert.equal(idsOf(await encoder.encode(columnOf(type, values)), 'x'), expected);
  });
}

testEveryVariant('each value of a row is counted, repeats too', async (options) => {
  const encoder = await fit(sparseSpec(BAR), columnOf('utf8', ['z|z|z', 'a', 'a']), options);
  assert.equal(idsOf(await encoder.encode(columnOf('utf8', ['z', 'a'])), 'x'), [[2], [3]]);
});

testEveryVariant('one row may hold more values than a block holds rows', async (options) => {
  const table = columnOf('utf8', ['b', Array(200_000).fill('a').join('|'), 'b']);
  const { sparse } = await (await fit(sparseSpec(BAR), table, options)).encode(table);
  assert.equal([...sparse.lengths], [1, 200_000, 1]);
  assert.equal([sparse.values[0], ...new Set(sparse.values.subarray(1, -1)), sparse.values.at(-1)], [3, 2, 3]);
});

test.run();

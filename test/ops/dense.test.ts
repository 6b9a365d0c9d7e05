import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { denseOf } from '../support/batch-columns.ts';
import { atBlockSizes } from '../support/environment.ts';
import { assertRefused } from '../support/refusals.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { denseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const LOG_3 = { method: 'log', offset: 3 };

async function encode(feature, type, values, options) {
  const encoder = await createEncoder(denseSpec(feature), options);
  return denseOf(await encoder.encode(columnOf(type, values)), 'x');
}

const RESULTS = [
  ['zero is not missing', { fill: -1 }, 'int32', [0, null, 8], [0, -1, 8]],
  ['null and NaN become 0 by default', {}, 'float64', [null, Number.NaN, 2.5], [0, 0, 2.5]],
  ['an all-null column is filled', { fill: 4 }, 'float32', [null, null], [4, 4]],
  ['a column of the null type is filled', { fill: 4 }, 'null', [null, null], [4, 4]],
  [
    'each spelling of a missing number is filled',
    { fill: 9 },
    'utf8',
    ['', 'NA', 'na', 'N/A', 'NaN', 'nan', 'null', 'NULL', '\\N', null],
    Array(10).fill(9),
  ],
  ['text is parsed', {}, 'utf8', ['+3', '260.0', '1e3', '-0.5', '007', '25E-2'], [3, 260, 1000, -0.5, 7, 0.25]],
  ['clip limits both ends', { clip: { min: -2, max: 5 } }, 'int64', [-3, -2, 0, 5, 6], [-2, -2, 0, 5, 5]],
  ['clip may leave an end open', { clip: { max: 5 } }, 'int32', [-1000, 6], [-1000, 5]],
  ['clip bounds infinities', { clip: { min: -2, max: 5 } }, 'float64', [-Infinity, Infinity], [-2, 5]],
  ['a fill is clipped, then normalized', { fill: -9, clip: { min: -2 }, normalize: LOG_3 }, 'int32', [null], [0]],
  ['int64 keeps its size', {}, 'int64', [2n ** 62n, -(2n ** 63n)], [2 ** 62, -(2 ** 63)]],
  [
    'the offset is added before rounding to float32',
    { normalize: { method: 'log', offset: -1e9 } },
    'int64',
    [1e9 + 1],
    [0],
  ],
];

for (const [name, feature, type, values, expected] of RESULTS) {
  testEveryVariant(name, async (options) => {
    assert.equal(await encode(feature, type, values, options), expected);
  });
}

const ERRORS = [
  ['the logarithm of zero', { normalize: LOG_3 }, 'int32', [1, -2, -3], ['-3', 'clip']],
  ['the logarithm of a negative number', { normalize: LOG_3 }, 'float64', [1, 2, -7.5], ['-7.5', 'clip']],
  ['the logarithm of infinity', { normalize: LOG_3 }, 'float64', [1, 2, Infinity], ['clip']],
  ['a number too large for float32', {}, 'float64', [1, 2, 1e39], ['clip']],
  ['text that is no number', {}, 'utf8', ['1', '2', '12abc'], ['12abc']],
  ['a sign with no digits', {}, 'utf8', ['1', '2', '-'], []],
  ['a missing value under fill "error"', { fill: 'error' }, 'int32', [1, 2, null], ['fill']],
];

for (const [name, feature, type, values, words] of ERRORS) {
  testEveryVariant(`${name} is an error with its row and column`, (options) =>
    assertRefused(() => encode(feature, type, values, options), { code: 'BAD_DATA', row: 2, column: 'x', words }),
  );
}

testEveryVariant('integers of every length are parsed', async (options) => {
  const texts = Array.from({ length: 22 }, (_, index) => '9876543210987654321098'.slice(0, index + 1));
  const signed = texts.flatMap((text) => [text, `-${text}`]);
  assert.equal(await encode({}, 'utf8', signed, options), signed.map(Number).map(Math.fround));
});

testEveryVariant('the first bad row is reported, whatever its column, chunk or block', async (options) => {
  const features = ['a', 'b'].map((name) => ({ name, kind: 'dense', normalize: LOG_3 }));
  const rows = Array.from({ length: 5000 }, (_, row) => ({ a: row > 3210 ? -3 : 1, b: row >= 3210 ? -4 : 1 }));
  const table = tableOf({ a: 'int32', b: 'int32' }, rows, { cuts: [1000, 3000, 4000], lead: 5 });
  const expected = { code: 'BAD_DATA', row: 3210, column: 'b' };
  await atBlockSizes([64], async () => {
    const encoder = await createEncoder({ features }, { ...options, threads: 3 });
    await assertRefused(() => encoder.encode(table), expected);
    await assertRefused(() => encoder.encodeSync(table), expected);
  });
});

test('a fit says that float32 cannot tell values apart, and its cure works', async () => {
  const rows = columnOf('utf8', ['1700000001;1700000030;1700000060']);
  const [warning] = await warningsOf(() => fit(denseSpec({ sequence: {} }), rows));
  assert.match(warning, /"x".*float32.*1700000001 becomes 1700000000/);
  const normalize = JSON.parse(/"normalize": (\{.*?\})/.exec(warning)[1]);
  const encoder = await fit(denseSpec({ sequence: {}, normalize }), rows);
  assert.equal([...(await encoder.encode(rows)).sequences.x.values], [0, 29, 59]);
  assert.equal(await warningsOf(() => fit(denseSpec(), columnOf('float64', [0.1, 2 ** 24, 2 ** 30]))), []);
});

test.run();

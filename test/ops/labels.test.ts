import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { assertRefused } from '../support/refusals.ts';
import { denseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const INT32 = { name: 'y', type: 'int32' };
const INT64 = { name: 'y', type: 'int64' };

async function encode(label, type, values, options) {
  const encoder = await createEncoder({ ...denseSpec(), labels: [label] }, options);
  const rows = values.map((y) => ({ x: 0, y }));
  return (await encoder.encode(tableOf({ x: 'int32', y: type }, rows))).labels;
}

const RESULTS = [
  ['a label is float32 by default', 'y', 'float64', [0, 0.5], { y: Float32Array.of(0, 0.5) }],
  ['an int32 label takes whole floats', INT32, 'float64', [1, -2], { y: Int32Array.of(1, -2) }],
  ['an int32 label takes text', INT32, 'utf8', ['1', '0.0', 'true'], { y: Int32Array.of(1, 0, 1) }],
  ['an int64 label is exact', INT64, 'int64', [2n ** 53n + 1n], { y: BigInt64Array.of(2n ** 53n + 1n) }],
  ['an int64 label is exact from text', INT64, 'utf8', ['9007199254740993'], { y: BigInt64Array.of(2n ** 53n + 1n) }],
  ['a label may be renamed', { name: 'click', column: 'y' }, 'int32', [1], { click: Float32Array.of(1) }],
];

for (const [name, label, type, values, expected] of RESULTS) {
  testEveryVariant(name, async (options) => {
    assert.equal(Object.entries(await encode(label, type, values, options)), Object.entries(expected));
  });
}

const ERRORS = [
  ['a null label', 'y', 'int32', [1, null]],
  ['a NaN label', 'y', 'float32', [1, Number.NaN]],
  ['a label spelt NA', INT32, 'utf8', ['1', 'NA']],
  ['a fraction in an integer label', INT32, 'float64', [1, 0.5]],
  ['a label past int32', INT32, 'int64', [1, 2 ** 31]],
];

for (const [name, label, type, values] of ERRORS) {
  testEveryVariant(`${name} is an error`, (options) =>
    assertRefused(() => encode(label, type, values, options), { code: 'BAD_DATA', row: 1, column: 'y' }),
  );
}

testEveryVariant('encode gives no label where its column is absent', async (options) => {
  const encoder = await createEncoder({ ...denseSpec(), labels: ['y'] }, options);
  const batch = await encoder.encode(columnOf('int32', [5]));
  assert.equal([Object.keys(batch.labels), [...batch.dense.values]], [[], [5]]);
});

test.run();

// Tuned code works on 8 or 16 leaves at a time, in groups of 256 and 1,024, and leaves odd values to other code.
import { makeData, RecordBatch, Utf8 } from 'apache-arrow';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { assertBatch, assertTableSizes } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { range } from '../support/numbered-sources.ts';
import { fitReference } from '../support/reference.ts';
import { errorOf } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const LENGTHS = [7, 8, 9, 15, 16, 17, 255, 256, 257, 511, 513, 769, 1023, 1025, 2600];
const toRows = (values) => values.map((x) => ({ x }));
const scramble = (number) => Math.imul(number + 1, 0x9e3779b1) >>> 0;

/** Of every count of digits, with the zeros and nines at which a digit carries. */
const integerAt = (row, digits) => {
  const power = 10n ** BigInt(row % digits);
  return [power, power - 1n, BigInt(scramble(row % 700)) % (10n * power), null][(scramble(row) % 97) % 4];
};
const COLUMNS = {
  int64: (row) => (row % 301 === 300 ? -5n : integerAt(row, 19)),
  int32: (row) => (row % 301 === 300 ? -5 : integerAt(row, 9) === null ? null : Number(integerAt(row, 9))),
  utf8: (row) =>
    row % 13 === 5
      ? null
      : ({ 300: '7.0', 555: 'a\0', 800: 'a key of many bytes', 1030: '123456789012' }[row] ??
        scramble(row % 900)
          .toString(16)
          .slice(0, 1 + (row % 8))),
};

for (const [type, valueAt] of Object.entries(COLUMNS)) {
  testEveryVariant(`keys of ${type} get their ids in columns of any length and offset`, async (options) => {
    const values = range(2603).map(valueAt);
    const whole = columnOf(type, values);
    for (const spec of [sparseSpec(), { ...sparseSpec({ fill: 0 }), idType: 'int64' }]) {
      const encoder = await fit(spec, whole.slice(0, 1500), options);
      const reference = fitReference(spec, toRows(values.slice(0, 1500)));
      assertTableSizes(encoder, reference);
      for (const rows of LENGTHS)
        assertBatch(
          await encoder.encode(whole.slice(3, 3 + rows)),
          reference.encode(toRows(values.slice(3, 3 + rows))),
        );
    }
  });
}

testEveryVariant('the text under a null is no key', async (options) => {
  const keys = range(1000).map((row) => `k${row % 37}`);
  const { valueOffsets, values } = columnOf('utf8', keys).getChild('x').data[0];
  const nullBitmap = new Uint8Array(keys.length / 8).fill(0b1101_1110);
  const x = makeData({ type: new Utf8(), length: keys.length, valueOffsets, data: values, nullBitmap });
  const source = new RecordBatch({ x }).slice(3);
  const rows = toRows(keys.map((key, row) => ([0, 5].includes(row % 8) ? null : key)).slice(3));
  const encoder = await fit(sparseSpec(), source, options);
  assertBatch(await encoder.encode(source), fitReference(sparseSpec(), rows).encode(rows));
});

testEveryVariant('a fit refuses a number with no logarithm wherever encoding does', async (options) => {
  const spec = denseSpec({ fill: 0, normalize: { method: 'log', offset: 3 } });
  const encoder = await createEncoder(spec, options);
  const numbersWith = (number, at) =>
    columnOf(
      'float64',
      range(1000).map((row) => (row === at ? number : row % 5 || null)),
    );
  for (const at of [0, 255, 261, 522, 767, 999]) {
    for (const number of [-3, -4, Infinity, -Infinity]) {
      const source = numbersWith(number, at);
      const { message } = await errorOf(() => encoder.encode(source));
      assert.is((await errorOf(() => fit(spec, source, options))).message, message);
    }
    for (const number of [-2.999, 1e300])
      assert.is((await fit(spec, numbersWith(number, at), options)).inspect().rows, 1000);
  }
});

testEveryVariant(
  'integers are read alike from int64, Arrow text and files of narrow and wide rows',
  async (options) => {
    const numbers = range(2600).map((row) => {
      const magnitude = integerAt(row, row < 2000 ? 7 : 10);
      return magnitude === null || row % 3 > 0 ? magnitude : -magnitude;
    });
    const expected = numbers.map((number) => Math.fround(Number(number ?? 5)));
    const encoder = await createEncoder(denseSpec({ fill: 5 }), options);
    const fileOf = (others) =>
      scratchFile(
        'x.csv',
        `${range(others)
          .map((at) => `c${at},`)
          .join('')}x\n${numbers.map((one) => `1${','.repeat(others)}${one ?? ''}\n`).join('')}`,
      );
    const texts = numbers.map((number) => number?.toString() ?? null);
    for (const source of [columnOf('int64', numbers), columnOf('utf8', texts), fileOf(1), fileOf(6), fileOf(150)]) {
      const batches = await collect(encoder.batches(source));
      assert.equal(
        batches.flatMap(({ dense }) => [...dense.values]),
        expected,
      );
    }
  },
);

testEveryVariant(
  'many keys of skewed counts are counted exactly, and ranked by count and then by bytes',
  async (options) => {
    const keyOf = (number) => (number % 5 ? scramble(number).toString(36) : `shared-prefix-${number}`);
    const keys = range(200_000).map((row) =>
      keyOf(row < 140_000 ? row : 139_999 - Math.floor(60_000 / (1 + (scramble(row) % 3000)))),
    );
    const counts = new Map();
    for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
    const ranked = [...counts].sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1));
    const encoder = await fit(sparseSpec(), columnOf('utf8', keys), options);
    const { topKeys } = encoder.inspect({ top: counts.size }).features[0];
    assert.is(topKeys.map(({ key, count }) => [key, count]).join(), ranked.join());
  },
);

test.run();

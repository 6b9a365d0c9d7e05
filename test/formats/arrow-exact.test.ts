// Times, decimals, UUIDs and fixed binary.
import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { createEncoder, fit, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readTable } from '../../dist/jobs/table/read-table.js';
import { scaledData } from '../support/arrow-scaled.ts';
import { dataOf, recordBatchOf } from '../support/arrow-tables.ts';
import { collect, denseOf, idsOf, labelsOf } from '../support/batch-columns.ts';
import { ipcOf, keptOf } from '../support/columnar-files.ts';
import { checkProperty } from '../support/properties.ts';
import { columnsOf } from '../support/raw-tables.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const { Field, makeData, ...classes } = arrow;
const tableWith = (data) => new arrow.Table(recordBatchOf([['x', data]]));

/** The keys of each row, with `keyType: "text"`, so that nothing but the import spells them. */
async function keysOf(source, options) {
  const encoder = await fit(sparseSpec({ keyType: 'text' }), source, options);
  return idsOf(await collect(encoder.batches(source)), 'x').map((ids) => encoder.decode('x', ids).join());
}

function spell(integer, scale) {
  if (integer === null) return '';
  if (scale <= 0) return String(integer * 10n ** BigInt(-scale));
  const digits = String(integer < 0n ? -integer : integer).padStart(scale + 1, '0');
  return `${integer < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`.replace(/\.?0*$/, '');
}

const UNITS = ['Second', 'Millisecond', 'Microsecond', 'Nanosecond'];

testEveryVariant('a time has one key and one value in every unit, zone and layout', async (options) => {
  const dense = await createEncoder(denseSpec({ fill: 7 }), options);
  for (const [power, unit] of UNITS.entries()) {
    const ticks = 1000n ** BigInt(power);
    const seconds = power === 0 ? [86_399, null, 0, 60] : [86_399, null, 0, 60, 1.5, 0.001];
    const integers = seconds.map((value) => (value === null ? null : (BigInt(value * 1000) * ticks) / 1000n));
    const types = [`Timestamp${unit}`, `Duration${unit}`, `Time${unit}`].map((name) => new classes[name]());
    for (const type of [...types, new classes[`Timestamp${unit}`]('Asia/Tokyo')]) {
      const table = tableWith(scaledData(type, [5n, ...integers]).slice(1, integers.length));
      const keys = seconds.map((value) => String(value ?? ''));
      assert.equal(await keysOf(table, options), keys, String(type));
      assert.equal(
        denseOf(await dense.encode(table), 'x'),
        seconds.map((value) => Math.fround(value ?? 7)),
      );
    }
  }
});

testEveryVariant(
  'instants are exact to the nanosecond, before 1970 too, and dates are their midnight',
  async (options) => {
    const instants = [1_700_000_000_000_000_001n, -1_500_000_000n, -(2n ** 63n)];
    assert.equal(await keysOf(tableWith(scaledData(new arrow.TimestampNanosecond(), instants)), options), [
      '1700000000.000000001',
      '-1.5',
      '-9223372036.854775808',
    ]);
    const days = [19_844n, -1n, null, 2n ** 31n - 1n];
    const midnights = days.map((day) => (day === null ? '' : String(day * 86_400n)));
    assert.equal(await keysOf(tableWith(scaledData(new arrow.DateDay(), days)), options), midnights);
    const milliseconds = days.map((day) => day && day * 86_400_000n);
    assert.equal(await keysOf(tableWith(scaledData(new arrow.DateMillisecond(), milliseconds)), options), midnights);
  },
);

test('a decimal of any width and scale has the key of its exact value', () => {
  const decimals = fc.constantFrom(32, 64, 128, 256).chain((bits) => {
    const most = 2n ** BigInt(bits - 1);
    const edges = [0n, -most, most - 1n, 10n ** 19n, -(2n ** 64n), 2n ** 64n, 10n ** 38n].filter(
      (one) => one >= -most && one < most,
    );
    const round = fc
      .tuple(fc.bigInt(-99n, 99n), fc.bigInt(0n, BigInt(Math.floor(bits * 0.3) - 3)))
      .map(([lead, zeros]) => lead * 10n ** zeros);
    const integer = fc.option(fc.oneof(fc.bigInt(-most, most - 1n), fc.constantFrom(...edges), round));
    return fc.tuple(
      fc.constant(bits),
      fc.integer({ min: -76, max: 76 }),
      fc.array(integer, { minLength: 20, maxLength: 40 }),
    );
  });
  return checkProperty(60, decimals, async ([bits, scale, integers]) => {
    const table = tableWith(scaledData(new arrow.Decimal(scale, 9, bits), integers));
    assert.equal(
      await keysOf(table),
      integers.map((integer) => spell(integer, scale)),
    );
  });
});

testEveryVariant(
  'a decimal is a number, a label, and with no fraction the same key as that integer',
  async (options) => {
    const spec = {
      labels: [{ name: 'y', column: 'x', type: 'int32' }],
      features: [
        { name: 'hashed', column: 'x', kind: 'sparse', ids: { method: 'hash', buckets: 1000 } },
        { name: 'own', column: 'x', kind: 'sparse', ids: { method: 'identity' } },
        { name: 'x', kind: 'dense' },
      ],
    };
    const encoder = await createEncoder(spec, options);
    const read = async (data) => {
      const batch = await encoder.encode(tableWith(data));
      return [idsOf(batch, 'hashed'), idsOf(batch, 'own'), denseOf(batch, 'x'), labelsOf(batch, 'y')];
    };
    assert.equal(
      await read(scaledData(new arrow.Decimal(2, 9, 128), [4100n, 0n])),
      await read(dataOf('int32', [41, 0])),
    );
    const fraction = tableWith(scaledData(new arrow.Decimal(2, 9, 128), [4100n, 1999n]));
    await assertRefused(() => encoder.encode(fraction), { code: 'BAD_DATA', row: 1, column: 'x', words: ['19.99'] });
  },
);

testEveryVariant('times are read in dictionaries, lists and maps', async (options) => {
  const times = scaledData(new arrow.TimestampMillisecond(), [1500n, null, 60_000n]);
  const dictionary = new arrow.Vector([times.slice(0, 2), times.slice(2, 1)]);
  const type = new arrow.Dictionary(times.type, new arrow.Int8());
  const coded = tableWith(makeData({ type, data: Int8Array.of(2, 0, 1, 2), dictionary }));
  assert.equal(await keysOf(coded, options), ['60', '1.5', '', '60']);
  const kept = await collect((await fit(sparseSpec(), coded, options)).batches(coded, { keep: ['x'] }));
  assert.equal(keptOf(kept, 'x'), [60_000, 1500, null, 60_000]);

  const valueOffsets = Int32Array.of(0, 0, 3);
  const lists = makeData({
    type: new arrow.List(new Field('item', times.type)),
    length: 2,
    valueOffsets,
    child: times,
  });
  assert.equal(await keysOf(tableWith(lists), options), ['', '1.5,60']);
  const weights = scaledData(new arrow.Decimal(2, 9, 128), [50n, 100n, 225n]);
  const entries = recordBatchOf([
    ['key', dataOf('utf8', ['a', 'b', 'c'])],
    ['value', weights],
  ]).data;
  const maps = tableWith(
    makeData({ type: new arrow.Map_(new Field('entries', entries.type)), length: 2, valueOffsets, child: entries }),
  );
  const batch = await (await fit(sparseSpec({ weighted: true }), maps, options)).encode(maps);
  assert.equal([...batch.sparse.weights], [0.5, 1, 2.25]);
});

const UUID = '00112233-4455-6677-8899-aabbccddeeff';

function uuidTable() {
  const { data } = arrow.vectorFromArray(
    [Buffer.from(UUID.replaceAll('-', ''), 'hex'), null],
    new arrow.FixedSizeBinary(16),
  );
  const schema = new arrow.Schema([
    new Field('x', data[0].type, true, new Map([['ARROW:extension:name', 'arrow.uuid']])),
  ]);
  return new arrow.Table(
    new arrow.RecordBatch(schema, makeData({ type: new arrow.Struct(schema.fields), length: 2, children: data })),
  );
}

testEveryVariant("a UUID's key is its usual text, and other fixed binary is its bytes", async (options) => {
  assert.equal(await keysOf(uuidTable(), options), [UUID, '']);
  assert.equal(await keysOf(scratchFile('ids.arrow', ipcOf(uuidTable(), 'file')), options), [UUID, '']);
  const cells = ['abc', null, 'xyz', 'abc'].map((cell) => cell && Buffer.from(cell));
  const [data] = arrow.vectorFromArray(cells, new arrow.FixedSizeBinary(3)).data;
  assert.equal(await keysOf(tableWith(data.slice(1, 3)), options), ['', 'xyz', 'abc']);
});

test('a UUID that is kept and written has the same key when it is read back', async () => {
  const encoder = await fit(sparseSpec(), uuidTable());
  const keep = ['x'];
  const written = async ({ kept }, ending) => {
    const path = scratchPath(`ids.${ending}`);
    const writer = await openWriter(path);
    await writer.write(kept);
    await writer.close();
    return path;
  };
  const file = await written(encoder.encodeSync(uuidTable(), { keep }), 'parquet');
  for (const source of [uuidTable(), file]) {
    const [batch] = await collect(encoder.batches(source, { keep }));
    for (const ending of ['parquet', 'arrow', 'csv', 'jsonl'])
      assert.equal(await keysOf(await written(batch, ending)), [UUID, '']);
  }
});

test('a Date is served as the timestamp that was trained on', async () => {
  const instants = [1_700_000_000_123, 1_700_000_000_000, -1500, 1];
  const table = tableWith(
    scaledData(new arrow.TimestampMicrosecond(), [...instants.map((ms) => BigInt(ms) * 1000n), null]),
  );
  const spec = {
    features: [
      { name: 'x', kind: 'sparse' },
      { name: 'at', column: 'x', kind: 'dense' },
    ],
  };
  const encoder = await fit(spec, table);
  const read = (batch) => [idsOf(batch, 'x'), denseOf(batch, 'at')];
  const rows = [...instants, Number.NaN].map((ms) => ({ x: new Date(ms) }));
  assert.equal(read(encoder.encodeSync(rows)), read(encoder.encodeSync(table)));
});

test("a sampler's table holds them as the text of their keys", async () => {
  const read = async (source) =>
    (await columnsOf(await readTable({ source }, { columns: ['x'], form: { kind: 'items', id: 'x' } }))).x;
  assert.equal(await read(uuidTable()), [UUID, null]);
  assert.equal(await read(tableWith(scaledData(new arrow.Decimal(0, 38, 128), [10n ** 37n + 1n, null]))), [
    `1${'0'.repeat(36)}1`,
    null,
  ]);
  assert.equal(await read(tableWith(scaledData(new arrow.DateDay(), [1n]))), ['86400']);
});

test('values that end before their array are refused', async () => {
  for (const type of [new arrow.Decimal(0, 38, 128), new arrow.FixedSizeBinary(4), new arrow.TimestampSecond()]) {
    const { values } = scaledData(type, [1n, 2n]);
    const table = tableWith(makeData({ type, length: 3, data: values }));
    await assertRefused(() => fit(sparseSpec(), table), {
      code: 'BAD_DATA',
      column: 'x',
      row: 2,
      words: ['too short'],
    });
  }
});

testEveryVariant('an int8 dictionary may use all of its 128 keys, and a dictionary may hold bools', async (options) => {
  const keys = Array.from({ length: 128 }, (_, at) => `key ${at}`);
  const coded = (entries, indices) =>
    makeData({
      type: new arrow.Dictionary(entries.type, new arrow.Int8()),
      data: Int8Array.from(indices),
      dictionary: new arrow.Vector([entries]),
    });
  for (const [data, expected] of [
    [coded(dataOf('utf8', keys), keys.keys()), keys],
    [coded(dataOf('bool', [false, true]), [1, 0, 1]), ['1', '0', '1']],
  ]) {
    assert.equal(await keysOf(tableWith(data), options), expected);
    assert.equal(await keysOf(scratchFile('x.arrow', ipcOf(tableWith(data), 'file')), options), expected);
  }
});

test.run();

import * as arrow from 'apache-arrow';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { INTEGER_TYPES, SCALAR_TYPES, TEXT_TYPES } from '../support/arrow-data.ts';
import { columnOf, dataOf, recordBatchOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { collect, idsOf } from '../support/batch-columns.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused } from '../support/refusals.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const { Field, makeData } = arrow;
const LAYOUT = { cuts: [1], lead: 11 };

function samplesOf(type) {
  if (type === 'null') return [null, null];
  if (type === 'bool') return [true, false];
  return TEXT_TYPES.includes(type) ? ['12', '0000000000000003'] : [12, 3];
}

async function assertReads(features, type, cells, options) {
  const rows = cells.map((x) => ({ x }));
  const spec = { features: features.map((feature, index) => ({ name: `f${index}`, column: 'x', ...feature })) };
  const expected = fitReference(spec, rows).encode(rows, { types: { x: type } });
  const table = columnOf(type, cells, LAYOUT);
  assertBatch(await (await fit(spec, table, options)).encode(table), expected, type);
}

for (const scalar of SCALAR_TYPES) {
  testEveryVariant(`${scalar} is read alone and in dictionaries, lists and maps`, async (options) => {
    const [a, b] = samplesOf(scalar);
    const both = (keys, width) => [
      { kind: 'sparse', ...keys },
      { kind: 'dense', width, ...keys },
    ];
    for (const leaf of [scalar, `dictionary<int8,${scalar}>`]) {
      await assertReads(both(), leaf, [a, null, b, null, a], options);
      for (const list of ['list', 'largeList', 'fixedList2']) {
        const [ab, gap] = [
          [a, b],
          [null, a],
        ];
        await assertReads(both({}, 2), `${list}<${leaf}>`, [ab, null, gap], options);
        await assertReads(
          both({ sequence: {} }, 2),
          `${list}<${list}<${leaf}>>`,
          [[ab, null], null, [gap, ab]],
          options,
        );
      }
    }
    if (scalar === 'null') return;
    const maps = [
      new Map([
        [a, b],
        [b, a],
      ]),
      null,
      new Map(),
      new Map([[b, b]]),
    ];
    await assertReads([{ kind: 'sparse', weighted: true }], `map<${scalar},${scalar}>`, maps, options);
  });
}

testEveryVariant('a dictionary may have any index type', async (options) => {
  for (const index of INTEGER_TYPES) {
    const cells = Array.from({ length: index === 'int8' ? 125 : 250 }, (_, at) => `key ${at}`);
    await assertReads([{ kind: 'sparse' }], `dictionary<${index},utf8>`, cells, options);
  }
});

testEveryVariant('dictionary deltas are read from an IPC stream', async (options) => {
  const cells = ['b', 'a', 'b', null, 'c', 'a', 'd', 'b'];
  const builder = arrow.makeBuilder({
    type: new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32()),
    nullValues: [null],
  });
  const chunks = [cells.slice(0, 3), cells.slice(3, 6), cells.slice(6)].map((part) => {
    for (const cell of part) builder.append(cell);
    return recordBatchOf([['x', builder.flush()]]);
  });
  const bytes = arrow.tableToIPC(new arrow.Table(chunks), 'stream');
  const encoder = await fit(sparseSpec(), arrow.RecordBatchReader.from(bytes), options);
  const batches = await collect(encoder.batches(arrow.RecordBatchReader.from(bytes)));
  assert.equal(idsOf(batches, 'x'), [[2], [3], [2], [], [4], [3], [5], [2]]);
});

test('a dictionary of a billion nulls, in two parts, takes no memory', async () => {
  const part = makeData({ type: new arrow.Null(), length: 2 ** 29 });
  const dictionary = new arrow.Vector([part, part]);
  const type = new arrow.Dictionary(dictionary.type, new arrow.Int32());
  const batch = recordBatchOf([['x', makeData({ type, data: Int32Array.of(7), dictionary })]]);
  assert.equal(idsOf((await fit(sparseSpec(), batch)).encodeSync(batch), 'x'), [[]]);
  assert.ok(process.resourceUsage().maxRSS < 4 << 20, 'the process has held 4 GiB');
});

testEveryVariant('equal dictionary entries are one key, and unused ones are none', async (options) => {
  const dictionary = new arrow.Vector([dataOf('utf8', ['unused', 'z', 'a', 'z'])]);
  const type = new arrow.Dictionary(dictionary.type, new arrow.Int32());
  const batch = recordBatchOf([['x', makeData({ type, data: Int32Array.of(1, 2, 3), dictionary })]]);
  const encoder = await fit(sparseSpec(), batch, options);
  assert.equal([idsOf(await encoder.encode(batch), 'x'), encoder.tableSizes.x], [[[2], [3], [2]], 4]);
});

testEveryVariant("a column's type may change from one record batch to the next", async (options) => {
  const columns = [
    dataOf('int64', [41, 42]),
    dataOf('float64', [41, null]),
    dataOf('dictionary<int8,utf8>', ['42']),
    dataOf('list<int8>', [[41, 42]]),
  ];
  const source = () => columns.map((data) => recordBatchOf([['x', data]]));
  const encoder = await fit(sparseSpec(), source(), options);
  assert.equal(idsOf(await collect(encoder.batches(source())), 'x'), [[2], [3], [2], [], [3], [2, 3]]);
});

const altered = (data, change) => {
  change(data);
  return data;
};
const longView = (change) =>
  altered(dataOf('utf8View', ['a text past twelve bytes']), ({ values }) => change(new Int32Array(values.buffer)));

const MALFORMED = {
  'an index past its dictionary': altered(dataOf('dictionary<int32,utf8>', ['a']), ({ values }) => values.fill(3)),
  'a negative index': altered(dataOf('dictionary<int8,utf8>', ['a']), ({ values }) => values.fill(-1)),
  'a view that runs past its buffer': longView((words) => words.fill(1, 3)),
  'a view of a buffer that is not there': longView((words) => words.fill(2, 2, 3)),
  'a view of negative length': longView((words) => words.fill(-1, 0, 1)),
  'a large offset that is small only in its low half': altered(dataOf('largeUtf8', ['a']), ({ valueOffsets }) =>
    valueOffsets.fill(2n ** 32n + 1n, 1),
  ),
  'map offsets that end past the entries': altered(
    dataOf('map<int32,int32>', [new Map([[1, 2]])]),
    ({ valueOffsets }) => valueOffsets.fill(2, 1),
  ),
  'a fixed-size list with too few items': makeData({
    type: dataOf('fixedList2<int32>', []).type,
    length: 2,
    child: dataOf('int32', [1, 2, 3]),
  }),
};

for (const [name, data] of Object.entries(MALFORMED)) {
  testEveryVariant(`a column with ${name} is refused`, async (options) => {
    const batch = recordBatchOf([['x', data]]);
    const encoder = await fit(sparseSpec(), columnOf('utf8', ['a']), options);
    await assertRefused(() => fit(sparseSpec(), batch, options), { code: 'BAD_DATA', column: 'x' });
    await assertRefused(() => encoder.encode(batch), { code: 'BAD_DATA', column: 'x' });
  });
}

const UNSUPPORTED = [
  new arrow.IntervalYearMonth(),
  new arrow.Decimal(77, 10, 128),
  new arrow.Struct([new Field('a', new arrow.Int32())]),
  new arrow.List(new Field('item', new arrow.IntervalDayTime())),
  new arrow.Dictionary(new arrow.IntervalDayTime(), new arrow.Int32()),
  ...['list<list<list<int32>>>', 'list<map<utf8,int32>>', 'map<utf8,list<int32>>'].map((name) => dataOf(name, []).type),
];

for (const type of UNSUPPORTED) {
  test(`${type} is refused by name, even with no rows`, async () => {
    const table = new arrow.Table(new arrow.Schema([new Field('x', type)]));
    const refusal = { code: 'BAD_DATA', column: 'x', words: [String(type)] };
    const encoder = await createEncoder(denseSpec());
    await assertRefused(() => fit(sparseSpec(), table), refusal);
    await assertRefused(() => encoder.encode(table), refusal);
    await assertRefused(() => collect(encoder.batches(table)), refusal);
  });
}

/** Each is a name, a spec, a type, a cell and the key of the spec that settles it. */
const MISFITS = [
  ['a list of lists for a plain feature', sparseSpec(), 'list<list<int32>>', [[1]], '"sequence"'],
  ['a map for a dense feature', denseSpec(), 'map<int32,int32>', new Map([[1, 2]]), 'sparse'],
  ['integers for a weighted feature', sparseSpec({ weighted: true }), 'int32', 1, '"weighted"'],
  ['a list for a label', { ...denseSpec(), labels: ['x'] }, 'list<int32>', [1], 'one value a row'],
];

for (const [name, spec, type, cell, cure] of MISFITS) {
  test(`${name} is refused`, () => {
    const table = columnOf(type, [cell]);
    return assertRefused(async () => (await fit(spec, table)).encode(table), {
      code: 'BAD_DATA',
      column: 'x',
      words: [cure],
    });
  });
}

test.run();

import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch, assertBatches, assertTableSizes } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { ipcOf, keptOf, parquetOf } from '../support/columnar-files.ts';
import { textOf } from '../support/delimited-text.ts';
import { withBlocks } from '../support/environment.ts';
import { featureScenarios } from '../support/feature-scenarios.ts';
import { jsonLinesOf, jsonOf, jsonStyles } from '../support/json-lines.ts';
import { checkProperty } from '../support/properties.ts';
import { fitReference } from '../support/reference.ts';
import { batchSizes, blockSizes, scenarios, threadCounts } from '../support/scenarios.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const settings = { style: jsonStyles, blocks: blockSizes, batchSize: batchSizes, threads: threadCounts };
const HASHED = { kind: 'sparse', ids: { method: 'hash', buckets: 1 << 30 } };

testEveryVariant('random features of JSON Lines, with lists and maps, encode as the reference does', (options) => {
  const cases = fc.record({ scenario: featureScenarios({ printable: false }), ...settings });
  return checkProperty(100, cases, ({ scenario: { spec, training, holdout }, style, blocks, batchSize, threads }) =>
    withBlocks(blocks, async () => {
      const fileOf = (rows) => scratchFile('rows', jsonLinesOf(rows, style));
      const reference = fitReference(spec, training);
      const encoder = await fit(spec, fileOf(training), { ...options, threads });
      assertTableSizes(encoder, reference);
      const batches = await collect(encoder.batches(fileOf(holdout), { batchSize }));
      // The file's rows decide which columns are lists of lists, for all its batches.
      const holdsInnerLists = (name) =>
        holdout.some((row) => Array.isArray(row[name]) && row[name].some(Array.isArray));
      const types = Object.fromEntries(
        Object.keys(holdout[0]).map((name) => [name, holdsInnerLists(name) ? 'list<list' : '']),
      );
      assertBatches(batches, reference.batches(holdout, { batchSize, types }));
      encoder.close();
    }),
  );
});

test('the same batches come from CSV, JSON Lines, Parquet and Arrow', () => {
  const cases = fc.record({ scenario: scenarios({ arrowOnly: false }), ...settings });
  return checkProperty(40, cases, async ({ scenario: { spec, types, training, holdout }, style, batchSize }) => {
    const encoder = await fit(spec, scratchFile('rows', jsonLinesOf(training, style)));
    const table = tableOf(types, holdout);
    const expected = await collect((await fit(spec, tableOf(types, training))).batches(table, { batchSize }));
    const files = {
      CSV: textOf(Object.keys(types), holdout, { delimiter: ',', header: true }),
      'JSON Lines': jsonLinesOf(holdout, style),
      'compressed JSON Lines': gzipSync(jsonLinesOf(holdout, style)),
      Parquet: parquetOf(table),
      Arrow: ipcOf(table, 'file'),
    };
    for (const [name, bytes] of Object.entries(files)) {
      const input = { delimiter: ',', quote: '"' };
      assertBatches(await collect(encoder.batches(scratchFile('rows', bytes), { batchSize, input })), expected, name);
    }
  });
});

const scalars = fc.oneof(
  fc.constantFrom(null, true, false, ''),
  fc.maxSafeInteger(),
  fc.string({ unit: 'binary', maxLength: 40 }),
  fc.string({ unit: fc.constantFrom(...'a"\\,:{}[]\n/', '\uD83D'), maxLength: 5 }),
);
/** An object with some of these keys, each in one of two cases. */
const objectsOf = (members) =>
  fc
    .tuple(fc.record({ ...members, other: fc.jsonValue() }, { requiredKeys: [] }), fc.nat(5))
    .map(([object, turn]) =>
      Object.fromEntries(
        Object.entries(object).map(([key, value], at) => [at === turn ? key.toUpperCase() : key, value]),
      ),
    );
const listsOf = (item) => fc.option(fc.array(item, { maxLength: 3 }));
const nestedRows = objectsOf({
  städte: fc.oneof(scalars, listsOf(scalars)),
  user: fc.option(objectsOf({ id: scalars, home: fc.option(objectsOf({ tags: listsOf(scalars) })) })),
  'user.id': scalars,
  recent: listsOf(fc.option(objectsOf({ id: scalars, parts: listsOf(objectsOf({ id: scalars })) }))),
});
const ROW_OF_EVERY_KEY = { städte: 1, user: { id: 2, home: { tags: [] } }, recent: [{ id: 3, parts: [{ id: 4 }] }] };
const NESTED_SPEC = {
  features: [
    ...['städte', 'user.id', 'user.home.tags'].map((name) => ({ name, ...HASHED })),
    ...['recent[].id', 'recent[].parts[].id'].map((name) => ({ name, ...HASHED, fill: 'none', sequence: {} })),
  ],
};

testEveryVariant('paths, escapes and absent keys give what JSON.parse and plain objects give', async (options) => {
  const encoder = await createEncoder(NESTED_SPEC, options);
  const cases = fc.record({ rows: fc.array(nestedRows, { minLength: 1, maxLength: 12 }), ...settings });
  await checkProperty(150, cases, async ({ rows: some, style, blocks }) => {
    const rows = [...some, ROW_OF_EVERY_KEY];
    const expected = await encoder.encode(rows.map((row) => JSON.parse(jsonOf(row, style))));
    const file = scratchFile('rows.jsonl', jsonLinesOf(rows, style));
    const [batch] = await withBlocks(blocks, () => collect(encoder.batches(file)));
    assertBatch(batch, expected);
  });
});

testEveryVariant(
  'a changed line is a row exactly where JSON.parse takes it, and has the same values',
  async (options) => {
    const encoder = await createEncoder({ features: [{ name: 'n', kind: 'dense' }] }, options);
    const line = '{"a":"x y","b":-10.25,"c":null,"d":0,"e":[1e+3,{"f":"\\u00e9\\n"},true],"g":"h"}';
    const edits = fc.tuple(fc.nat(line.length), fc.nat(2), fc.constantFrom(...'",:\\{}[]0-+.eu \t\x01', '', 'null'));
    const parsed = (text) => {
      try {
        return [JSON.parse(text)];
      } catch {
        return [];
      }
    };
    await checkProperty(10, fc.array(edits, { minLength: 300, maxLength: 300 }), async (all) => {
      const changed = all.map(([at, cut, text]) => line.slice(0, at) + text + line.slice(at + cut));
      // Each follows the unchanged line, so that its keys are the expected ones.
      const lines = changed.flatMap((own) => [line, own]);
      const file = scratchFile('rows', `${line.replace('{', '{"n":1,')}\n${lines.join('\n')}`);
      const batches = await collect(encoder.batches(file, { keep: [...'abcdeg'], onBadRow: 'skip' }));
      const rows = [line, ...lines].flatMap(parsed);
      for (const name of 'abcdeg') {
        const kept = keptOf(batches, name);
        assert.is(kept.length, rows.length);
        for (const [at, { [name]: value = null }] of rows.entries()) {
          const cell = value === null || typeof value === 'string' ? kept[at] : JSON.parse(kept[at]);
          assert.equal(cell, value ?? '');
        }
      }
    });
  },
);

test.run();

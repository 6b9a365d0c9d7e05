import { presets } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertNoExport, ratingsTable, tfRecords } from '../support/exports.ts';
import { OUTBRAIN_FLOATS, OUTBRAIN_IDS, outbrainData } from '../support/outbrain.ts';
import { scratchFolder } from '../support/scratch.ts';
import { readExamples } from '../support/tfrecord.ts';

const { rows, parquet } = outbrainData(11);
const train = scratchFolder({ 'part.0.parquet': parquet });

function exampleOf(some) {
  const features = (columns, type, convert) =>
    Object.entries(columns).map(([name, column]) => [name, { [type]: some.map((row) => convert(row[column])) }]);
  return Object.fromEntries([
    ...features(OUTBRAIN_IDS, 'int64', Number),
    ...features(OUTBRAIN_FLOATS, 'float32', Math.fround),
  ]);
}

test('the preset renames and types the columns, leaves the others out, and changes no value', async () => {
  const result = await tfRecords({ train, eval: train, spec: presets.outbrain(), prebatch: 4 });
  for (const split of [result.train, result.eval]) {
    assert.equal(split.files.flatMap(readExamples), [rows.slice(0, 4), rows.slice(4, 8)].map(exampleOf));
    assert.equal(split.remainderFiles.flatMap(readExamples), [exampleOf(rows.slice(8))]);
  }
  assert.is(result.features.length, 28);
  for (const { name, type, shape } of result.features)
    assert.equal([type, shape], [name in OUTBRAIN_IDS ? 'int64' : 'float32', [4, 1]], name);
});

test('exclude takes a feature by its column or by its new name', async () => {
  const { features } = await tfRecords({ train, spec: presets.outbrain(), exclude: ['platform', 'doc_id', 'uuid'] });
  const names = Object.keys(exampleOf([])).filter((name) => !['event_platform', 'doc_id'].includes(name));
  assert.equal(features.map(({ name }) => name).sort(), names.sort());
});

test('other data is refused for the column that it lacks', () =>
  assertNoExport(
    tfRecords,
    { train: ratingsTable(4), spec: presets.outbrain() },
    { code: 'BAD_DATA', words: [/column/] },
  ));

test.run();

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createEncoder, fit, loadEncoder, presets } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch, assertBatches } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import {
  assertMatchesRay,
  criteoColumns,
  criteoSpec,
  criteoTypes,
  denseNames,
  readRows,
  sparseNames,
} from '../support/criteo.ts';
import { textOf } from '../support/delimited-text.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { dataPath, testEveryVariantWithData, testWithData } from '../support/real-data.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const trainPath = () => dataPath('criteo/train.tsv');
const trainText = () => readFileSync(trainPath(), 'utf8');
const trainReference = () => fitReference(criteoSpec, readRows(trainPath()));

testWithData('the reference gives what Ray gave', () => {
  assertMatchesRay(trainReference().batches(readRows(trainPath())));
});

const FORMS = {
  text: trainPath,
  gzip: () => scratchFile('train.tsv.gz', gzipMembers(trainText())),
  CRLF: () => scratchFile('train.tsv', trainText().replaceAll('\n', '\r\n')),
  Arrow: () => tableOf(criteoTypes, readRows(trainPath()), { cuts: [4097] }),
};

for (const [form, makeSource] of Object.entries(FORMS)) {
  testEveryVariantWithData(`Criteo as ${form} gives what Ray gave`, async (options) => {
    const source = makeSource();
    const encoder = await fit(presets.criteo(), source, options);
    assertMatchesRay(await collect(encoder.batches(source)));
  });
}

testEveryVariantWithData('a saved and reloaded Criteo encoder gives what Ray gave', async (options) => {
  const folder = scratchPath('criteo.encoder');
  await (await fit(presets.criteo(), trainPath())).save(folder);
  assertMatchesRay(await collect((await loadEncoder(folder, options)).batches(trainPath())));
});

testEveryVariantWithData('unlabelled Criteo encodes in predict mode, and only then', async (options) => {
  const file = dataPath('criteo/unlabelled.tsv');
  const encoder = await fit(presets.criteo(), trainPath(), options);
  const expected = trainReference().batches(readRows(file, criteoColumns.slice(1)), { mode: 'predict' });
  assertBatches(await collect(encoder.batches(file, { mode: 'predict' })), expected);
  await assertRefused(() => collect(encoder.batches(file)), { code: 'BAD_DATA', file, line: 1 });
});

testWithData('ragged Criteo is refused with its line and cure, and the cure works', async () => {
  const file = dataPath('criteo/ragged.tsv');
  const encoder = await fit(presets.criteo(), trainPath());
  await assertRefused(() => collect(encoder.batches(file)), { code: 'BAD_DATA', file, line: 3, words: ['shortRows'] });
  const expected = trainReference().batches(readRows(trainPath()).slice(0, 1000));
  assertBatches(await collect(encoder.batches(file, { input: { shortRows: 'fill' } })), expected);
});

testEveryVariant('the preset imports counts by a template, fills, clips and takes logarithms', async (options) => {
  const countsOf = (name) => JSON.stringify(Object.entries({ rare: 2, [name]: 3, '': 9 }));
  const folder = scratchFolder(Object.fromEntries(sparseNames.map((name) => [`${name}-counts.json`, countsOf(name)])));
  const encoder = await createEncoder(presets.criteo({ counts: join(folder, '{column}-counts.json') }), options);

  const row = (label, number, keyOf) => ({
    label,
    ...Object.fromEntries(denseNames.map((name) => [name, number])),
    ...Object.fromEntries(sparseNames.map((name) => [name, keyOf(name)])),
  });
  const rows = [row(1, -7, (name) => name), row(0, null, () => null), row(0, 97, () => 'rare')];
  const file = scratchFile('day.tsv', textOf(criteoColumns, rows, { delimiter: '\t', header: false }));
  const [batch] = await collect(encoder.batches(file));

  const features = criteoSpec.features.map((feature) =>
    feature.ids ? { ...feature, ids: { ...feature.ids, file: join(folder, `${feature.name}-counts.json`) } } : feature,
  );
  assertBatch(batch, fitReference({ ...criteoSpec, features }).encode(rows));
  assert.equal([...batch.sparse.values.subarray(0, 3)], [2, 3, 1]);
});

test('a preset is plain JSON, and a fresh copy each time', () => {
  const spec = presets.criteo();
  assert.equal(JSON.parse(JSON.stringify(spec)), spec);
  spec.features.length = 0;
  assert.is(presets.criteo().features.length, 39);
});

test.run();

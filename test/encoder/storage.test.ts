import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tableFromIPC } from 'apache-arrow';
import { createEncoder, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { assertBatch, assertTableSizes } from '../support/batch-assertions.ts';
import { clickRows, clickSpec, clickTable } from '../support/click-log.ts';
import { checkProperty } from '../support/properties.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused } from '../support/refusals.ts';
import { scenarios } from '../support/scenarios.ts';
import { contentsOf, scratchFile, scratchPath } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const MANIFEST = 'manifest.json';
const rows = clickRows(300);
const table = clickTable(rows);

async function saved(spec = clickSpec, source = table) {
  const folder = scratchPath('encoder');
  await (await fit(spec, source)).save(folder);
  return folder;
}

const vocabularyFiles = (folder) => readdirSync(folder).filter((name) => name !== MANIFEST);
const rewrite = (path, change) => writeFileSync(path, change(readFileSync(path)));

testEveryVariant('a random encoder survives saving and loading', (options) =>
  checkProperty(25, scenarios({ arrowOnly: true }), async ({ spec, types, training, holdout }) => {
    const encoder = await loadEncoder(await saved(spec, tableOf(types, training)), options);
    const reference = fitReference(spec, training);
    assertTableSizes(encoder, reference);
    assertBatch(await encoder.encode(tableOf(types, holdout)), reference.encode(holdout));
  }),
);

test('a saved folder may be moved', async () => {
  const moved = scratchPath('moved');
  renameSync(await saved(), moved);
  assertBatch(await (await loadEncoder(moved)).encode(table), fitReference(clickSpec, rows).encode(rows));
});

test('a loaded encoder has the same spec, and saves the same files', async () => {
  const fitted = await fit(clickSpec, table);
  const [first, second] = [scratchPath('first'), scratchPath('second')];
  await fitted.save(first);
  const loaded = await loadEncoder(first);
  await loaded.save(second);
  assert.equal(loaded.spec, fitted.spec);
  assert.equal(contentsOf(second), contentsOf(first));
});

test('the folder is a versioned manifest and an Arrow file for each vocabulary', async () => {
  const folder = await saved(sparseSpec(), columnOf('utf8', ['a', 'b', 'b']));
  assert.is(JSON.parse(readFileSync(join(folder, MANIFEST), 'utf8')).version, 3);
  assert.is(vocabularyFiles(folder).length, 1);
  const vocabulary = tableFromIPC(readFileSync(join(folder, vocabularyFiles(folder)[0])));
  assert.equal(vocabulary.schema.fields.map(String), ['key: Binary', 'id: Int64', 'count: Int64']);
  const entries = vocabulary.toArray().map(({ key, id, count }) => [Buffer.from(key).toString(), id, count]);
  assert.equal(entries.sort(), [
    ['a', 3n, 1n],
    ['b', 2n, 2n],
  ]);
});

test('odd feature names are ordinary, in batches and on disk', async () => {
  const names = ['__proto__', 'a/b', '..', '../escape', 'constructor', 'Größe', 'größe'];
  const spec = { labels: ['__proto__'], features: names.map((name) => ({ name, kind: 'sparse' })) };
  const records = [0, 1, 2].map((row) => Object.fromEntries(names.map((name, index) => [name, row % (index + 2)])));
  const source = tableOf(Object.fromEntries(names.map((name) => [name, 'int32'])), records);
  const folder = await saved(spec, source);
  assert.equal(readdirSync(dirname(folder)), ['encoder']);
  for (const file of vocabularyFiles(folder)) assert.match(file, /^[a-z_-]*\d+\.\w+$/);

  const encoder = await loadEncoder(folder);
  const reference = fitReference(spec, records);
  assertTableSizes(encoder, reference);
  assertBatch(await encoder.encode(source), reference.encode(records));
});

test('an existing folder is replaced only with overwrite, and then wholly', async () => {
  const folder = await saved();
  const before = contentsOf(folder);
  const other = await createEncoder(denseSpec());
  await assertRefused(() => other.save(folder), { code: 'IO', words: ['overwrite'] });
  assert.equal(contentsOf(folder), before);

  await other.save(folder, { overwrite: true });
  assert.equal(readdirSync(folder), [MANIFEST]);
  assert.equal(readdirSync(dirname(folder)), ['encoder']);
  assert.equal((await loadEncoder(folder)).spec, other.spec);
});

test('a save that cannot be written is an I/O error and leaves nothing', async () => {
  const file = scratchFile('plain-file', 'kept');
  await assertRefused(async () => (await fit(clickSpec, table)).save(join(file, 'encoder')), { code: 'IO' });
  assert.equal(contentsOf(dirname(file)), { 'plain-file': Buffer.from('kept') });
});

const DAMAGE = {
  'with one bit flipped': (path) =>
    rewrite(path, (bytes) => bytes.map((b, at) => b ^ Number(at === bytes.length >> 1))),
  'cut short': (path) => rewrite(path, (bytes) => bytes.subarray(0, bytes.length >> 1)),
  emptied: (path) => writeFileSync(path, ''),
  removed: (path) => rmSync(path),
};

for (const [name, damage] of Object.entries(DAMAGE)) {
  test(`any vocabulary file ${name} is refused by name`, async () => {
    const original = await saved();
    assert.is(vocabularyFiles(original).length, 4);
    for (const fileName of vocabularyFiles(original)) {
      const folder = scratchPath('copy');
      cpSync(original, folder, { recursive: true });
      damage(join(folder, fileName));
      await assertRefused(() => loadEncoder(folder), { code: 'INCOMPATIBLE', words: [fileName] });
    }
  });
}

for (const [name, change, words] of [
  ['cut short', (bytes) => bytes.subarray(0, bytes.length >> 1), []],
  ['that holds only a version', () => '{"version": 1}', []],
  ['that holds null', () => 'null', []],
  ['of a newer version', (bytes) => JSON.stringify({ ...JSON.parse(bytes), version: 99, added: true }), [/version/i]],
]) {
  test(`a manifest ${name} is refused by name`, async () => {
    const folder = await saved();
    rewrite(join(folder, MANIFEST), change);
    await assertRefused(() => loadEncoder(folder), { code: 'INCOMPATIBLE', words: [MANIFEST, ...words] });
  });
}

test('a folder that does not exist is an I/O error', () =>
  assertRefused(() => loadEncoder(scratchPath('absent.encoder')), { code: 'IO', words: ['absent.encoder'] }));

test('of saves to one folder at once, any that loses says why, and the folder is whole', async () => {
  const encoder = await fit(sparseSpec(), columnOf('utf8', ['a']));
  const folder = await saved();
  const saves = Array.from({ length: 8 }, () => encoder.save(folder, { overwrite: true }));
  for (const { reason } of await Promise.allSettled(saves))
    if (reason) assert.match(reason.message, 'at the same time');
  assert.equal((await loadEncoder(folder)).decode('x', [2]), ['a']);
  assert.equal(readdirSync(dirname(folder)), ['encoder']);
});

test.run();

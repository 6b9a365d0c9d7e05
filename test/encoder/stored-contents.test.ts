// Folders that are wrong although their checksums are right, as a faulty writer would leave them.
import { tableFromIPC } from 'apache-arrow';
import { createEncoder, fit, loadEncoder, SerrateError } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { assertRefused } from '../support/refusals.ts';
import { arrowOf, edgesSpec, negativeSpec } from '../support/sampling-specs.ts';
import { scratchPath } from '../support/scratch.ts';
import { readFolder, writeSigned } from '../support/signed-folder.ts';
import { sparseSpec } from '../support/single-feature.ts';

const [VOCABULARY, TABLE] = ['vocabulary-0.arrow', 'table-0.arrow'];
const withKeys = () => fit(sparseSpec(), columnOf('utf8', ['a', 'b', 'b']));
const withTable = () => createEncoder(negativeSpec({ items: arrowOf({ item: [1, 2, 3] }), count: 1 }));

async function savedFolder(making) {
  const path = scratchPath('encoder');
  await (await making).save(path);
  return { path, ...readFolder(path) };
}

async function assertRefusedAfter(making, change, words) {
  const folder = await savedFolder(making);
  await change(folder.files);
  writeSigned(folder.path, folder);
  await assertRefused(() => loadEncoder(folder.path), { code: 'INCOMPATIBLE', words });
}

/** It shares the file's memory. */
const firstChunk = (bytes, column) => tableFromIPC(bytes).getChild(column).data[0];

for (const [file, make] of Object.entries({ [VOCABULARY]: withKeys, [TABLE]: withTable })) {
  test(`a huge number anywhere in the schema of ${file} is refused or harmless`, async () => {
    const { path, manifest, files } = await savedFolder(make());
    const [schemaStart, original] = [16, files.get(file)];
    const refusals = [];
    for (let at = schemaStart; at < schemaStart + original.readInt32LE(schemaStart - 4); at += 4) {
      const bytes = Buffer.from(original);
      bytes.writeInt32LE(2 ** 31 - 1, at);
      writeSigned(path, { manifest, files: new Map(files).set(file, bytes) });
      await loadEncoder(path, { device: 'cpu' }).catch((error) => refusals.push(error));
    }
    for (const error of refusals) assert.instance(error, SerrateError, error.stack);
    assert.ok(refusals.some(({ message }) => message.includes(file) && message.includes('malformed')));
  });
}

test('a vocabulary with other columns is refused', async () => {
  const { files: others } = await savedFolder(withTable());
  await assertRefusedAfter(withKeys(), (files) => files.set(VOCABULARY, others.get(TABLE)), [VOCABULARY, 'columns']);
});

test('a negative count is refused', () =>
  assertRefusedAfter(withKeys(), (files) => firstChunk(files.get(VOCABULARY), 'count').values.fill(-5n), [VOCABULARY]));

test('a relation whose id lies outside the list is refused', () =>
  assertRefusedAfter(
    createEncoder(edgesSpec()),
    (files) => firstChunk(files.get(VOCABULARY), 'id').values.fill(3n, 0, 1),
    ['relation'],
  ));

test.run();

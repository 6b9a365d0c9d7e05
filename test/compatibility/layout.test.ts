// The fixtures stay as they were, and what Serrate writes today has the layout of the newest.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { tableFromIPC } from 'apache-arrow';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnsOf } from '../support/read-back.ts';
import { scratchPath } from '../support/scratch.ts';
import { filesIn, VERSIONS } from './stored/versions.ts';
import { writeFixtures } from './stored/write-fixtures.ts';

/** Digests follow the bytes that other libraries write, and a range means nothing where no statistic needs it. */
const FREE_VALUES = ['sha256', 'checksum', 'parts', 'contents', 'range'];

function contentsOfArrow(bytes, isInOrder = true) {
  const table = tableFromIPC(bytes);
  const { kept, ...columns } = columnsOf(table);
  const rows = Array.from({ length: table.numRows }, (_, row) => Object.values(columns).map((cells) => cells[row]));
  return {
    fields: table.schema.fields.map((field) => `${field}${field.nullable ? '?' : ''}`),
    metadata: Object.fromEntries(table.schema.metadata),
    rows: isInOrder ? rows : rows.map(String).sort(),
    kept: kept?.map((cell) => contentsOfArrow(cell)),
  };
}

function contentsOf(path) {
  const bytes = readFileSync(path);
  if (!path.endsWith('.json')) return contentsOfArrow(bytes, !basename(path).startsWith('counts-'));
  return JSON.parse(bytes.toString(), (key, value) => (FREE_VALUES.includes(key) ? typeof value : value));
}

for (const { name, folder, sha256 } of VERSIONS) {
  test(`${name} has the bytes that it was committed with`, () => {
    const hash = createHash('sha256');
    for (const file of filesIn(folder)) hash.update(file).update(readFileSync(join(folder, file)));
    assert.is(hash.digest('hex'), sha256, 'Fixtures are never changed or made again. Restore them from git.');
  });
}

test('what is stored now is laid out as the newest fixtures are', async () => {
  const [{ folder }, now] = [VERSIONS.at(-1), scratchPath('now')];
  await writeFixtures(now);
  assert.equal(filesIn(now), filesIn(folder));
  for (const file of filesIn(folder).filter((file) => !file.startsWith('rows/'))) {
    const cure = `${file} has changed. Undo that, or add a version as README.md says.`;
    assert.equal(contentsOf(join(now, file)), contentsOf(join(folder, file)), cure);
  }
});

test.run();

import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { passOver } from '../support/numbered-sources.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFolder, scratchPath } from '../support/scratch.ts';
import { idSpec, NO_TABLE, sourcesIn, TABLES } from '../support/table-folders.ts';

const encoder = await createEncoder(idSpec, { device: 'cpu' });

for (const [name, table] of Object.entries(TABLES)) {
  test(`${name} is refused, however its files are named`, async () => {
    const root = scratchFolder(table.files);
    const link = scratchPath('link');
    symlinkSync(join(root, table.folder), link);
    const expected = { code: 'BAD_DATA', file: join(root, 'lake/clicks'), words: [name, 'plain Parquet'] };
    for (const source of [...sourcesIn(table).map((paths) => paths.map((path) => join(root, path))), link]) {
      await assertRefused(() => passOver(encoder, source), expected);
      await assertRefused(() => fit(idSpec, source), expected);
    }
  });
}

test('a folder beside a table is read, and so is one of its files that is asked for alone', async () => {
  const root = scratchFolder(NO_TABLE);
  assert.equal((await passOver(encoder, join(root, 'lake/clicks-copy/data'))).ids, [2, 3]);
  assert.equal((await passOver(encoder, join(root, 'lake/clicks/day=1/b.parquet'))).ids, [1]);
});

test.run();

import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { passOver } from '../support/numbered-sources.ts';
import { assertRefused } from '../support/refusals.ts';
import { idSpec, NO_TABLE, sourcesIn, TABLES } from '../support/table-folders.ts';
import { newBucket } from './support/s3-buckets.ts';

const encoder = await createEncoder(idSpec, { device: 'cpu' });

for (const [name, table] of Object.entries(TABLES)) {
  test(`${name} is refused, however its objects are named`, async () => {
    const bucket = await newBucket(table.files);
    const expected = { code: 'BAD_DATA', file: bucket.url('lake/clicks'), words: [name] };
    for (const keys of sourcesIn(table)) await assertRefused(() => passOver(encoder, keys.map(bucket.url)), expected);
  });
}

test('a folder beside a table is read', async () => {
  const bucket = await newBucket(NO_TABLE);
  assert.equal((await passOver(encoder, bucket.url('lake/clicks-copy/data'))).ids, [2, 3]);
});

test.run();

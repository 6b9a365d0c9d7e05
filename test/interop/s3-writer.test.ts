import { tableFromArrays } from 'apache-arrow';
import { createEncoder, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { assertRefused } from '../support/refusals.ts';
import { newBucket } from './support/s3-buckets.ts';

const encoder = await createEncoder({ features: [{ name: 'x', kind: 'dense' }] }, { device: 'cpu' });

async function writePart(url, format, index, count) {
  const writer = await openWriter(url, { format, shard: { index, count } });
  await writer.write(tableFromArrays({ x: Int32Array.of(10 * index, 10 * index + 1) }));
  return writer;
}

for (const format of ['parquet', 'csv', 'arrow']) {
  test(`each rank's ${format} part reaches S3 when it is closed, and reads back`, async () => {
    const bucket = await newBucket();
    const writers = [
      await writePart(bucket.url('out'), format, 0, 2),
      await writePart(bucket.url('out'), format, 1, 2),
    ];
    assert.equal(await bucket.contents(), {});
    for (const writer of writers) await writer.close();
    assert.equal(Object.keys(await bucket.contents('out/')), [`part-00000.${format}`, `part-00001.${format}`]);
    const [batch] = await collect(encoder.batches(bucket.url('out/')));
    assert.equal([...batch.dense.values], [0, 1, 10, 11]);
  });
}

test('an aborted part leaves nothing on S3, and a part of a wider run is refused', async () => {
  const bucket = await newBucket({ 'old/part-00002.csv': 'x\n1\n' });
  await (await writePart(bucket.url('new'), 'csv', 0, 2)).abort();
  assert.equal(await bucket.contents('new'), {});
  await assertRefused(() => writePart(bucket.url('old'), 'csv', 0, 2), { code: 'IO', words: ['part-00002.csv'] });
});

test.run();

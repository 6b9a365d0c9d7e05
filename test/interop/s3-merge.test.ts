import { gzipSync } from 'node:zlib';
import { fit, fitShard, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { clickRows, clickSpec, clickText } from '../support/click-log.ts';
import { assertSameEncoder, CPU, digestsOf, savedDigests } from '../support/fitted-parts.ts';
import { runSerrate } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFolder, scratchPath } from '../support/scratch.ts';
import { newBucket } from './support/s3-buckets.ts';

const rows = clickRows(900);
const logs = { 'logs/0.csv': clickText(rows.slice(0, 200)), 'logs/1.csv.gz': gzipSync(clickText(rows.slice(200))) };
const localLogs = `${scratchFolder(logs)}/logs`;
const expected = await fit(clickSpec, localLogs, CPU);

async function bucketWithParts(count) {
  const bucket = await newBucket(logs);
  const fitPart = (index, options) =>
    fitShard(clickSpec, bucket.url('logs/'), {
      shard: { index, count },
      out: bucket.url(`parts/${index}`),
      ...options,
    });
  await Promise.all(Array.from({ length: count }, (_, index) => fitPart(index)));
  return { ...bucket, fitPart };
}

test('parts on S3, of whole files or of runs of rows, merge into one fit', async () => {
  for (const count of [2, 11]) {
    const { url } = await bucketWithParts(count);
    for (const parts of ['parts', 'parts/', 'parts/*']) await assertSameEncoder(await merge(url(parts), CPU), expected);
  }
});

test('a part on S3 merges with a local one, of a local copy of the files', async () => {
  const [{ url }, out] = [await bucketWithParts(2), scratchPath('part')];
  await fitShard(clickSpec, localLogs, { shard: { index: 0, count: 2 }, out });
  await assertSameEncoder(await merge([url('parts/1'), out], CPU), expected);
});

test('the command line merges from S3 to S3', async () => {
  const { url, contents } = await bucketWithParts(2);
  runSerrate(['merge', url('parts'), '--out', url('encoder')]);
  assert.equal(digestsOf(await contents('encoder/')), await savedDigests(expected));
});

test('a part that was cut short or damaged is refused, and can be made again', async () => {
  const { url, put, remove, fitPart } = await bucketWithParts(2);
  await remove('parts/1/manifest.json');
  await assertRefused(() => merge(url('parts')), { code: 'INCOMPATIBLE', words: ['shard 1 is missing'] });
  await fitPart(1, { overwrite: true });
  await put('parts/0/counts-1.arrow', 'other bytes');
  await assertRefused(() => merge(url('parts')), { code: 'INCOMPATIBLE', file: url('parts/0/counts-1.arrow') });
  await assertRefused(() => fitPart(0), { code: 'IO', words: ['exists already'] });
  await fitPart(0, { overwrite: true });
  await assertSameEncoder(await merge(url('parts'), CPU), expected);
  await assertRefused(() => merge(url('absent')), { code: 'IO', words: ['no part'] });
});

test('a failed shard leaves no object and no upload', async () => {
  const { url, contents, unfinished } = await newBucket({ 'log.csv': `${clickText(rows)}1,2\n` });
  const options = { shard: { index: 1, count: 2 }, out: url('parts/1') };
  await assertRefused(() => fitShard(clickSpec, url('log.csv'), options), { code: 'BAD_DATA' });
  assert.equal([await contents('parts/'), await unfinished()], [{}, []]);
});

test.run();

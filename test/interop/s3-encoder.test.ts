import { gzipSync } from 'node:zlib';
import { fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatch } from '../support/batch-assertions.ts';
import { idsOf } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable, clickText } from '../support/click-log.ts';
import { parseJsonLines, runSerrate } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { contentsOf, scratchFile, scratchPath } from '../support/scratch.ts';
import { newBucket } from './support/s3-buckets.ts';

const rows = clickRows(2000);
const text = clickText(rows);
const table = clickTable(rows);
const localFile = scratchFile('log.csv', text);
const encoder = await fit(clickSpec, localFile);

test('an encoder fitted from S3 and saved there has the bytes of a local one, and loads', async () => {
  const bucket = await newBucket({ 'log.csv.gz': gzipSync(text) });
  await (await fit(clickSpec, bucket.url('log.csv.gz'))).save(bucket.url('encoder'));
  const local = scratchPath('encoder');
  await encoder.save(local);
  assert.equal(await bucket.contents('encoder/'), contentsOf(local));
  assertBatch(await (await loadEncoder(bucket.url('encoder/'))).encode(table), await encoder.encode(table));
});

test('a smaller encoder replaces a larger one entirely', async () => {
  const bucket = await newBucket();
  await encoder.save(bucket.url('encoder'));
  const smaller = await fit({ features: [{ name: 'url', kind: 'sparse' }] }, table);
  await assertRefused(() => smaller.save(bucket.url('encoder')), { code: 'IO', words: ['exists already'] });
  await smaller.save(bucket.url('encoder'), { overwrite: true });
  assert.equal(Object.keys(await bucket.contents('encoder/')), ['manifest.json', 'vocabulary-5.arrow']);
  assert.equal((await loadEncoder(bucket.url('encoder'))).tableSizes, smaller.tableSizes);
});

test('a save over what a killed one left has the bytes of a first save', async () => {
  const bucket = await newBucket({ 'again/vocabulary-0.arrow': 'left', 'again/vocabulary-7.arrow': 'left' });
  await encoder.save(bucket.url('first'));
  await encoder.save(bucket.url('again'), { overwrite: true });
  assert.equal(await bucket.contents('again/'), await bucket.contents('first/'));
});

test('a folder with no encoder is refused', async () => {
  const bucket = await newBucket();
  await assertRefused(() => loadEncoder(bucket.url('absent')), { code: 'IO', words: ['no manifest.json'] });
});

test('the command line takes its spec, input, encoder, counts and output on S3', async () => {
  const counted = {
    name: 'url',
    kind: 'sparse',
    ids: { method: 'vocabulary', file: '../counts/url-value_counts.json' },
  };
  const bucket = await newBucket({
    'logs/0.csv': text,
    'specs/fitted.json': JSON.stringify(clickSpec),
    'specs/counted.json': JSON.stringify({ features: [counted] }),
  });
  const { url } = bucket;
  const { stderr } = runSerrate(['fit', url('logs'), '--spec', url('specs/fitted.json'), '--out', url('encoder')]);
  assert.not.match(stderr, 'Warning');
  runSerrate(['inspect', url('encoder'), '--counts', url('counts')]);
  runSerrate([
    'encode',
    url('logs/*.csv'),
    '--spec',
    url('specs/counted.json'),
    '--format=jsonl',
    '--out',
    url('out/ids'),
  ]);
  const batches = parseJsonLines(String((await bucket.contents('out/')).ids));
  assert.ok(String(idsOf(batches, 'url')) === String(idsOf(await encoder.encode(table), 'url')), 'the ids differ');
  assert.match(runSerrate(['encode', url('logs'), '--spec', url('absent')], { status: 2 }).stderr, 'no such file');
});

test.run();

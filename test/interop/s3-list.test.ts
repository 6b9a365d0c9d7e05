import { relative } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localStorage } from '../../dist/storage/local.js';
import { s3Storage } from '../../dist/storage/s3/storage.js';
import { assertRefused } from '../support/refusals.ts';
import { scratchFolder } from '../support/scratch.ts';
import { newBucket } from './support/s3-buckets.ts';
import { faults, withProxy } from './support/s3-proxy.ts';

const files = Object.fromEntries(
  [
    'logs/a.tsv',
    'logs/b.csv',
    'logs/_SUCCESS',
    'logs/.a.tsv.crc',
    'logs/_temporary/0/c.tsv',
    'logs/.staging/d.tsv',
    'logs/day=1/part 0+é%20.tsv',
    'logs/day=1/_SUCCESS',
    'logs/day=2/deep/e.tsv',
    'logs-old/f.tsv',
    'odd[1].tsv',
  ].map((key) => [key, key]),
);
const folder = scratchFolder(files);
const bucket = await newBucket({ ...files, 'logs/empty/': '', 'logs/day=1_$folder$': '' });

async function keysOf(pattern, within = bucket) {
  return (await s3Storage.list(within.url(pattern))).map(({ path }) => path.slice(within.url().length)).sort();
}

test('a folder gives its visible files at any depth, and no markers or neighbours', async () => {
  assert.equal(await keysOf('logs'), [
    'logs/a.tsv',
    'logs/b.csv',
    'logs/day=1/part 0+é%20.tsv',
    'logs/day=2/deep/e.tsv',
  ]);
});

for (const pattern of [
  '',
  'logs/',
  'logs/a.tsv',
  'logs/_SUCCESS',
  'logs/_temporary',
  'logs/*',
  'logs/*/',
  'logs/*.tsv',
  'logs/**',
  'logs/**/*.tsv',
  'logs/day=?',
  'logs/day=[2-9]/*',
  'logs/{a,b}.*',
  'logs/.*.crc',
  'logs/_temporary/*/*.tsv',
  'log*/*.tsv',
  'logs/day=1/part 0+é%20.tsv',
  'odd[1].tsv',
]) {
  test(`"${pattern}" names the same files as on a disk`, async () => {
    const local = await localStorage.list(`${folder}/${pattern}`);
    assert.equal(await keysOf(pattern), local.map(({ path }) => relative(folder, path)).sort());
  });
}

test('finding nothing is an error', async () => {
  for (const pattern of ['absent', 'logs/a', 'logs/empty/', 'logs/*.gz']) {
    await assertRefused(() => keysOf(pattern), { code: 'IO', file: bucket.url(pattern), words: ['Check the path'] });
  }
});

test('a listing goes on past its first page', async () => {
  const keys = Array.from({ length: 1050 }, (_, at) => `many/${String(at).padStart(4, '0')}`);
  const many = await newBucket(Object.fromEntries(keys.map((key) => [key, 'x'])));
  assert.equal(await keysOf('many/', many), keys);
  assert.equal(
    await keysOf('many/*9', many),
    keys.filter((key) => key.endsWith('9')),
  );
});

test('a folder is listed under a policy that denies looking for an object of its name', () =>
  withProxy(
    ({ path }) => path.endsWith('/logs-old') && faults.refuse(403, 'AccessDenied'),
    async () => assert.equal(await keysOf('logs-old'), ['logs-old/f.tsv']),
  ));

test.run();

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readPath } from '../../dist/storage/contents.js';
import { s3Storage } from '../../dist/storage/s3/storage.js';
import { withEnvironment } from '../support/environment.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { minioUrl, newBucket } from './support/s3-buckets.ts';
import { faults, withProxy } from './support/s3-proxy.ts';

const CLOSED_ENDPOINT = 'http://127.0.0.1:1';
const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };

const bucket = await newBucket({ data: 'content' });
const assertReadable = async () => assert.is(String(await readPath(bucket.url('data'))), 'content');

async function assertAllRefused(path, words) {
  for (const action of [
    () => s3Storage.list(path),
    () => s3Storage.find(path),
    () => s3Storage.createFile(path, { overwrite: true }),
    () => s3Storage.createFolder(path, { overwrite: true, owns: () => true }),
  ]) {
    await assertRefused(action, { code: 'IO', words: [path, ...words] });
  }
}

for (const [name, variables, words] of [
  ['an unknown key', { AWS_ACCESS_KEY_ID: 'nobody' }, ['denied', 'access key', 'AWS_ACCESS_KEY_ID']],
  ['a wrong secret', { AWS_SECRET_ACCESS_KEY: 'mistyped' }, ['denied', 'secret key is wrong']],
  ['having no credentials', NO_KEYS, ['no AWS credentials', 'AWS_PROFILE']],
  ['a closed port', { AWS_ENDPOINT_URL: CLOSED_ENDPOINT, AWS_MAX_ATTEMPTS: 2 }, ['ECONNREFUSED', 'AWS_ENDPOINT_URL']],
]) {
  test(`${name} is named, with the cure`, () =>
    withEnvironment(variables, () => assertAllRefused(bucket.url('data'), words)));
}

test('a denial by policy is named, with the cure', () =>
  withProxy(
    () => faults.refuse(403, 'AccessDenied'),
    () => assertAllRefused(bucket.url('data'), ['access is denied', 'policy']),
  ));

test('a missing bucket is told from a missing key', async () => {
  await assertAllRefused('s3://absent/data', ['no such bucket']);
  await assertRefused(() => readPath(bucket.url('absent')), { code: 'IO', words: ['no such file'] });
  await assertRefused(() => readPath('s3:///data'), { code: 'BAD_OPTION', words: ['s3://bucket/key'] });
});

test('AWS_ENDPOINT_URL_S3 outranks AWS_ENDPOINT_URL, and a named host gets the bucket in the path', () =>
  withProxy(
    () => {},
    async (seen) => {
      const named = new URL(process.env.AWS_ENDPOINT_URL.replace('127.0.0.1', 'localhost'));
      await withEnvironment({ AWS_ENDPOINT_URL: CLOSED_ENDPOINT, AWS_ENDPOINT_URL_S3: named.origin }, assertReadable);
      assert.is(seen[0].headers.host, named.host);
    },
  ));

test('a profile gives the endpoint and keys, and no region is needed', () => {
  const config = `[profile store]
endpoint_url = http://localhost:${minioUrl.port}
aws_access_key_id = ${process.env.AWS_ACCESS_KEY_ID}
aws_secret_access_key = ${process.env.AWS_SECRET_ACCESS_KEY}
`;
  const unset = { ...NO_KEYS, AWS_ENDPOINT_URL: undefined, AWS_REGION: undefined };
  return withEnvironment(
    { ...unset, AWS_PROFILE: 'store', AWS_CONFIG_FILE: scratchFile('config', config) },
    assertReadable,
  );
});

test('a bucket in another region is followed there once', () => {
  const isAstray = ({ headers }) => !headers.authorization.includes('/eu-west-1/');
  return withProxy(
    (request) => isAstray(request) && faults.refuse(301, 'PermanentRedirect', { 'x-amz-bucket-region': 'eu-west-1' }),
    async (seen) => {
      await assertReadable();
      assert.equal(seen.map(isAstray), [true, false, false]);
    },
  );
});

test.run();

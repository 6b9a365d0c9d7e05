// Stores and buckets with rules of their own, which a proxy in front of MinIO enforces.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { S3Client, UploadPartCommand } from '@aws-sdk/client-s3';
import { fit, loadEncoder, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readPath } from '../../dist/storage/contents.js';
import { s3Storage } from '../../dist/storage/s3/storage.js';
import { collect } from '../support/batch-columns.ts';
import { withEnvironment } from '../support/environment.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { newBucket } from './support/s3-buckets.ts';
import { faults, virtualHostsOnly, withNamedHost, withProxy } from './support/s3-proxy.ts';

const MIB = 1 << 20;
const LOGS = { 'logs/day_0.csv': 'item\na\nb\n', 'logs/day_1.csv': 'item\nb\nc\n', 'logs/other.csv': 'item\nz\n' };
const KEYS = { AccessKeyId: process.env.AWS_ACCESS_KEY_ID, SecretAccessKey: process.env.AWS_SECRET_ACCESS_KEY };
const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
const spec = { features: [{ name: 'item', kind: 'sparse' }] };
const denied = faults.refuse(403, 'AccessDenied');

/** Reads a glob, and writes and replaces a folder and a file, neither of which is replaced unasked. */
async function assertWorks({ url, unfinished }) {
  const encoder = await fit(spec, url('logs/day_*.csv'));
  const write = async (options) => {
    const writer = await openWriter(url('ids.csv'), options);
    for (const batch of await collect(encoder.batches(url('logs/day_0.csv')))) await writer.write(batch);
    await writer.close();
  };
  for (const store of [(options) => encoder.save(url('encoder'), options), write]) {
    await store();
    await assertRefused(store, { code: 'IO', words: ['exists already'] });
    await store({ overwrite: true });
  }
  assert.equal((await loadEncoder(url('encoder'))).decode('item', [2, 3, 4]), ['b', 'a', 'c']);
  assert.is(String(await readPath(url('ids.csv'))), 'item\n[3]\n[2]\n');
  assert.equal(await unfinished(), []);
}

async function withVirtualHosts(refusal, variables) {
  const bucket = await newBucket(LOGS, { isPublic: true });
  await withNamedHost(virtualHostsOnly(refusal), () => assertWorks(bucket), variables);
}

for (const code of ['SecondLevelDomainForbidden', 'PathStyleDomainForbidden'])
  test(`a store that answers ${code} gets virtual hosts`, () => withVirtualHosts(faults.refuse(403, code)));

test("so does any store, by the profile's addressing_style", () =>
  withVirtualHosts(denied, {
    AWS_CONFIG_FILE: scratchFile('config', '[default]\ns3 =\n  addressing_style = virtual\n'),
  }));

for (const [status, code] of [
  [400, 'NotImplemented'],
  [501, 'NotImplemented'],
  [400, 'InvalidArgument'],
]) {
  test(`a store that answers If-None-Match with ${status} ${code} is written without it`, async () => {
    const bucket = await newBucket(LOGS);
    await withProxy(
      ({ headers }) => headers['if-none-match'] && faults.refuse(status, code),
      () => assertWorks(bucket),
    );
  });
}

test('such a store is not written blindly by credentials that cannot look', async () => {
  const bucket = await newBucket({ 'taken.csv': 'old' });
  await withProxy(
    ({ kind, headers }) =>
      headers['if-none-match'] ? faults.refuse(501, 'NotImplemented') : ['head', 'read'].includes(kind) && denied,
    () => assertRefused(() => openWriter(bucket.url('taken.csv')).close(), { code: 'IO', words: ['denied'] }),
  );
  assert.equal(await bucket.contents(), { 'taken.csv': Buffer.from('old') });
});

test('R2 gets parts of one size, beyond the 8 GiB after which they grow elsewhere', async () => {
  const bucket = await newBucket();
  const sizes = [];
  const { send } = S3Client.prototype;
  // The parts are measured, and not sent.
  S3Client.prototype.send = function (command, options) {
    if (!(command instanceof UploadPartCommand)) return send.call(this, command, options);
    return Promise.resolve({ ETag: String(sizes.push(command.input.Body.length)) });
  };
  try {
    await withProxy(
      () => faults.answerWith({ server: 'cloudflare' }),
      async () => {
        const file = await s3Storage.createFile(bucket.url('large'), { overwrite: false });
        const piece = Buffer.alloc(64 * MIB);
        for (let count = 0; count < 128; count++) await file.write(piece);
        await file.abort();
      },
    );
  } finally {
    delete S3Client.prototype.send;
  }
  assert.is(new Set(sizes).size, 1);
  assert.is(sizes.length * sizes[0], 8192 * MIB);
});

test('a bucket with Object Lock gets a checksum with each part', async () => {
  const bucket = await newBucket(LOGS);
  const message =
    'Content-MD5 OR x-amz-checksum- HTTP header is required for Put Part requests with Object Lock parameters';
  await withProxy(
    ({ kind, headers }) =>
      kind === 'part' && !headers['content-md5'] && faults.refuse(400, 'InvalidRequest', {}, message),
    () => assertWorks(bucket),
  );
});

test("the SDK's setting for checksums is followed", async () => {
  const bucket = await newBucket(LOGS);
  await withProxy(
    ({ kind, headers }) => kind === 'part' && !headers['x-amz-checksum-crc32'] && denied,
    () => assertWorks(bucket),
    { AWS_REQUEST_CHECKSUM_CALCULATION: 'when_supported' },
  );
});

test('a directory bucket is listed only at slashes, within a session', async () => {
  const suffix = '--use1-az4--x-s3';
  const bucket = await newBucket(LOGS, { isPublic: true });
  const session = `<CreateSessionResult><Credentials>
    <AccessKeyId>id</AccessKeyId><SecretAccessKey>key</SecretAccessKey><SessionToken>token</SessionToken>
    <Expiration>${new Date(Date.now() + 300_000).toISOString()}</Expiration></Credentials></CreateSessionResult>`;
  const toPlainBucket = faults.rewrite((incoming) => {
    incoming.url = `/${incoming.headers.host.split(suffix)[0]}${incoming.url}`;
  });
  const choose = ({ query, headers }) => {
    if (query.has('session')) return (_, response) => response.end(session);
    if (headers['x-amz-s3session-token'] !== 'token') return denied;
    return /[^/]$/.test(query.get('prefix') ?? '') ? faults.refuse(400, 'InvalidRequest') : toPlainBucket;
  };
  const url = (key) => `${bucket.url().slice(0, -1)}${suffix}/${key}`;
  await withNamedHost(choose, () => assertWorks({ ...bucket, url }));
});

test('a public bucket is read with no credentials, and never written', async () => {
  const { url, contents } = await newBucket(LOGS, { isPublic: true });
  await withEnvironment(NO_KEYS, async () => {
    const encoder = await fit(spec, url('logs/day_*.csv'));
    assert.equal(encoder.tableSizes, { item: 5 });
    await assertRefused(() => encoder.save(url('encoder')), { code: 'IO', words: ['no AWS credentials'] });
  });
  assert.equal(await contents('encoder'), {});
});

test('the requester pays only after agreeing to', async () => {
  const bucket = await newBucket(LOGS);
  await withProxy(
    ({ headers }) => headers['x-amz-request-payer'] !== 'requester' && denied,
    async () => {
      await assertRefused(() => fit(spec, bucket.url('logs')), { code: 'IO', words: ['AWS_REQUEST_PAYER=requester'] });
      await withEnvironment({ AWS_REQUEST_PAYER: 'requester' }, () => assertWorks(bucket));
    },
  );
});

/** `serve` answers for a container's credential service: it calls `grant`, or fails the response. */
async function withCredentialService(serve, action, variables) {
  const Expiration = new Date(Date.now() + 3_600_000).toISOString();
  const body = JSON.stringify({ ...KEYS, Token: '', Expiration });
  const server = createServer((_, response) => serve(() => response.end(body), response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const AWS_CONTAINER_CREDENTIALS_FULL_URI = `http://127.0.0.1:${server.address().port}/`;
  try {
    await withEnvironment({ ...NO_KEYS, AWS_CONTAINER_CREDENTIALS_FULL_URI, ...variables }, action);
  } finally {
    server.close().closeAllConnections();
  }
}

test('a credential service that is slow, or busy at first, is waited for', async () => {
  let refusals = 6;
  for (const serve of [
    (grant) => setTimeout(grant, 1500),
    (grant, response) => (refusals-- > 0 ? response.writeHead(503).end() : grant()),
  ]) {
    const bucket = await newBucket(LOGS);
    await withCredentialService(serve, () => assertWorks(bucket));
  }
});

test('a credential service that stays down is named', async () => {
  const { url } = await newBucket(LOGS);
  const words = ['2 attempts', 'AWS_CONTAINER_CREDENTIALS'];
  await withCredentialService(
    (_, response) => response.writeHead(503).end(),
    () => assertRefused(() => fit(spec, url('logs')), { code: 'IO', words }),
    { AWS_MAX_ATTEMPTS: 2 },
  );
});

test.run();

import { randomBytes } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { completing } from '../../dist/storage/contents.js';
import { s3Storage } from '../../dist/storage/s3/storage.js';
import { assertRefused } from '../support/refusals.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { newBucket } from './support/s3-buckets.ts';
import { faults, first, withProxy } from './support/s3-proxy.ts';

const MIB = 1 << 20;
const large = randomBytes(17 * MIB + 3);
const denied = faults.refuse(403, 'AccessDenied');
const old = { 'out/1.own': 'old 1', 'out/2.own': 'old 2', 'out/3.own': 'old 3', 'out/last.own': 'old last' };
const fresh = { '1.own': 'new 1', '2.own': 'new 2', 'last.own': 'new last' };

/** Writes through one buffer, which it spoils after each call. */
async function writeFile(path, content, overwrite = false) {
  const piece = Buffer.alloc(3 * MIB + 1);
  await completing(await s3Storage.createFile(path, { overwrite }), async (file) => {
    for (let at = 0; at < content.length; at += piece.length) {
      await file.write(piece.subarray(0, Buffer.from(content).copy(piece, 0, at)));
      piece.fill(0);
    }
  });
}

async function writeFolder(path, overwrite, beforeCommit = () => {}) {
  const owns = (name) => /^\w+\.own$/.test(name);
  await completing(await s3Storage.createFolder(path, { overwrite, owns }), async (folder) => {
    for (const [name, text] of Object.entries(fresh)) {
      await completing(await folder.createFile(name), (file) => file.write(Buffer.from(text)));
    }
    await beforeCommit();
  });
}

/** The bucket holds these objects, and no upload is left open. */
async function assertHolds(bucket, expected) {
  const contents = await bucket.contents();
  assert.equal(Object.keys(contents).sort(), Object.keys(expected).sort());
  for (const [key, content] of Object.entries(expected)) assert.ok(contents[key].equals(Buffer.from(content)), key);
  assert.equal(await bucket.unfinished(), []);
}

test('files of no, one and several parts arrive whole', async () => {
  const files = { empty: '', small: 'text', exact: large.subarray(0, 8 * MIB), large };
  const bucket = await newBucket();
  for (const [key, content] of Object.entries(files)) await writeFile(bucket.url(key), content);
  await assertHolds(bucket, files);
  assert.match((await s3Storage.find(bucket.url('large'))).version, /-3"$/);
});

test('nothing shows before the commit, and nothing is left after an abort', async () => {
  const bucket = await newBucket();
  const file = await s3Storage.createFile(bucket.url('out'), { overwrite: false });
  await file.write(large);
  assert.equal([await bucket.contents(), await bucket.unfinished()], [{}, ['out']]);
  await file.abort();
  await assertHolds(bucket, {});
});

test('a file is replaced only with overwrite, and a folder never', async () => {
  const bucket = await newBucket({ out: 'old', 'folder/a': 'a' });
  await assertRefused(() => writeFile(bucket.url('out'), 'new'), { code: 'IO', words: ['--overwrite'] });
  for (const key of ['folder', 'other/', '']) {
    await assertRefused(() => writeFile(bucket.url(key), 'new', true), { code: 'IO', words: ['it is a folder'] });
  }
  await writeFile(bucket.url('out'), 'new', true);
  await assertHolds(bucket, { out: 'new', 'folder/a': 'a' });
});

test('credentials that may only write still replace nothing unasked', async () => {
  const bucket = await newBucket({ taken: 'old' });
  await withProxy(
    ({ kind }) => ['list', 'uploads', 'head', 'read'].includes(kind) && denied,
    async () => {
      await writeFile(bucket.url('free'), 'new');
      await assertRefused(() => writeFile(bucket.url('taken'), 'new'), { code: 'IO', words: ['exists already'] });
    },
  );
  await assertHolds(bucket, { free: 'new', taken: 'old' });
});

for (const kind of ['part', 'complete']) {
  test(`a lost answer to "${kind}" does not spoil the upload`, async () => {
    const bucket = await newBucket();
    const choose = first(1, (request) => request.kind === kind, faults.loseAnswer);
    await withProxy(choose, () => writeFile(bucket.url('out'), large));
    await assertHolds(bucket, { out: large });
  });
}

for (const [name, isChosen] of Object.entries({
  'an early part': ({ part }) => part === 1,
  'the last part': ({ part }) => part === 3,
  'the completion': ({ kind }) => kind === 'complete',
})) {
  test(`when ${name} keeps failing, the upload is aborted and the old object stays`, async () => {
    const bucket = await newBucket({ out: 'old' });
    const refusal = { code: 'IO', file: bucket.url('out'), words: ['cannot write it', '2 attempts', 'status 500'] };
    await withProxy(
      (request) => isChosen(request) && faults.refuse(500, 'InternalError'),
      () => assertRefused(() => writeFile(bucket.url('out'), large, true), refusal),
      { AWS_MAX_ATTEMPTS: 2 },
    );
    await assertHolds(bucket, { out: 'old' });
  });
}

test('an upload that cannot be aborted is warned of', async () => {
  const bucket = await newBucket();
  const warnings = await withProxy(
    ({ kind }) => kind === 'abort' && denied,
    () => warningsOf(async () => (await s3Storage.createFile(bucket.url('out'), { overwrite: false })).abort()),
  );
  assert.is(warnings.length, 1);
  assert.match(warnings[0], `${bucket.url('out')}: cannot discard`);
});

test('replacing a folder leaves no stale file, and never mixes old and new', async () => {
  const others = { 'out/.note': 'kept', 'out-2/1.own': 'kept' };
  const bucket = await newBucket({ ...old, ...others });
  await withProxy(
    () => {},
    async (seen) => {
      await writeFolder(bucket.url('out'), true);
      const changes = seen.filter(({ kind }) => kind === 'remove' || kind === 'complete');
      assert.equal(
        changes.map(({ kind, path }) => `${kind} ${path.split('/').at(-1)}`),
        [
          ...['last', 1, 2, 3].map((name) => `remove ${name}.own`),
          ...Object.keys(fresh).map((name) => `complete ${name}`),
        ],
      );
    },
  );
  await assertHolds(bucket, { ...others, 'out/1.own': 'new 1', 'out/2.own': 'new 2', 'out/last.own': 'new last' });
});

test('a folder is replaced only with overwrite, and never if it holds other files', async () => {
  const bucket = await newBucket({ ...old, file: 'x' });
  await assertRefused(() => writeFolder(bucket.url('out'), false), { code: 'IO', words: ['--overwrite'] });
  await assertRefused(() => writeFolder(bucket.url('file'), true), { code: 'IO', words: ['it is a file'] });
  const intrude = () => bucket.put('out/notes/a.own', 'mine');
  await assertRefused(() => writeFolder(bucket.url('out/'), true, intrude), { code: 'IO', words: ['holds notes'] });
  await assertHolds(bucket, { ...old, file: 'x', 'out/notes/a.own': 'mine' });
});

test('a folder that may not be written is refused before any work', async () => {
  const bucket = await newBucket();
  const create = () => s3Storage.createFolder(bucket.url('out'), { overwrite: false, owns: () => true });
  await withProxy(
    ({ kind }) => kind === 'start' && denied,
    () => assertRefused(create, { code: 'IO', words: ['cannot write it', 'denied'] }),
  );
});

for (const [name, kind, before, after, word] of [
  ['a failed upload leaves the old folder as it was', 'part', old, old, 'cannot write it'],
  ['a failed commit leaves nothing of a new folder', 'complete', {}, {}, 'cannot write it'],
  ['a failed swap says so, and leaves no mixture', 'complete', old, {}, 'may be incomplete'],
]) {
  test(name, async () => {
    const bucket = await newBucket(before);
    await withProxy(
      (request) => request.kind === kind && request.path.endsWith('2.own') && denied,
      () => assertRefused(() => writeFolder(bucket.url('out'), true), { code: 'IO', words: [word, 'denied'] }),
    );
    await assertHolds(bucket, after);
  });
}

test.run();

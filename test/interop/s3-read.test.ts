import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readBytes } from '../../dist/storage/contents.js';
import { s3Storage } from '../../dist/storage/s3/storage.js';
import { collect } from '../support/batch-columns.ts';
import { CHILD_LIMIT_MS, packageRoot } from '../support/processes.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { until } from '../support/until.ts';
import { withFastClock } from './support/clock.mjs';
import { newBucket } from './support/s3-buckets.ts';
import { faults, first, withProxy } from './support/s3-proxy.ts';

const MIB = 1 << 20;
/** Time for a request that should not be made to show itself. A slow machine can only miss one. */
const STRAY_REQUEST_MS = 200;
const content = randomBytes(9 * MIB + 7);
const bucket = await newBucket({ data: content, large: Buffer.alloc(64 * MIB, '1\n') });
const isRead = ({ kind }) => kind === 'read';
const furthestIn = (seen) => Math.max(...seen.filter(isRead).map(({ begin }) => begin));
const readReaches = (seen, begin) =>
  until(
    () => furthestIn(seen) >= begin,
    () => `nothing was read from byte ${begin} on`,
  );
const read = async (begin, end) => readBytes(await s3Storage.find(bucket.url('data')), begin, end);
const assertWhole = async () => assert.ok((await read()).equals(content), 'the bytes differ');

test('any range gives exactly its bytes', async () => {
  await assertWhole();
  for (const [begin, end] of [[0, 0], [0, 1], [5, 4 * MIB + 5], [5, 4 * MIB + 6], [content.length - 1]]) {
    assert.ok((await read(begin, end)).equals(content.subarray(begin, end)), `bytes ${begin} to ${end}`);
  }
});

test('a connection that keeps dropping resumes at the first missing byte', () =>
  withProxy(
    (request) => isRead(request) && faults.dropAfter(MIB),
    async (seen) => {
      await assertWhole();
      const begins = seen.filter(isRead).map(({ begin }) => begin);
      assert.ok(begins.length >= 10, `only ${begins.length} reads`);
      assert.is(new Set(begins).size, begins.length, 'a range was asked for twice');
    },
    { AWS_MAX_ATTEMPTS: 2 },
  ));

for (const [name, fault] of Object.entries({
  'a stalled answer': faults.stallAfter(1000),
  'an answer that never starts': () => {},
  'a busy store': faults.refuse(503, 'SlowDown'),
})) {
  test(`${name} is asked for again`, () => withProxy(first(2, isRead, fault), () => withFastClock(20, assertWhole)));
}

test('retries without progress are bounded', () =>
  withProxy(
    (request) => isRead(request) && faults.dropAfter(0),
    async (seen) => {
      const words = ['cannot read it', '3 attempts failed', 'Check the network'];
      await assertRefused(() => read(0, 100), { code: 'IO', file: bucket.url('data'), words });
      assert.is(seen.filter(isRead).length, 3);
    },
    { AWS_MAX_ATTEMPTS: 3 },
  ));

test('an object that is replaced or removed after it was found is refused', async () => {
  const own = await newBucket({ data: 'before' });
  const [file] = await s3Storage.list(own.url());
  const refusal = { code: 'IO', file: own.url('data'), words: ['changed or was removed'] };
  await own.put('data', 'after!');
  await assertRefused(() => collect(file.stream()), refusal);
  assert.is.not((await s3Storage.find(own.url('data'))).version, file.version);
  await own.remove('data');
  await assertRefused(() => collect(file.stream()), refusal);
});

test('a store that ignores If-Match or Range is caught', async () => {
  const { version } = await s3Storage.find(bucket.url('data'));
  for (const [etag, word] of [
    ['"other"', 'changed'],
    [version, 'ranged reads'],
  ]) {
    const whole = (_, response) => response.writeHead(200, { etag }).end(content.subarray(0, 1000));
    await withProxy(first(1, isRead, whole), () => assertRefused(() => read(10, 20), { code: 'IO', words: [word] }));
  }
});

test('ranges are read side by side, and only so far ahead of the consumer', () =>
  withProxy(
    () => {},
    async (seen) => {
      let taken = 0;
      for await (const piece of (await s3Storage.find(bucket.url('large'))).stream()) {
        taken += piece.length;
        if (taken < 16 * MIB) continue;
        await readReaches(seen, taken);
        await sleep(STRAY_REQUEST_MS);
        assert.ok(furthestIn(seen) < taken + 32 * MIB, `${furthestIn(seen)} was asked for after ${taken}`);
        return;
      }
      assert.unreachable('the object ended early');
    },
  ));

test('leaving a stream cancels the read that it waits for', () =>
  withProxy(first(1, isRead, faults.stallAfter(10)), async (seen) => {
    const pieces = (await s3Storage.find(bucket.url('data'))).stream(0, 100)[Symbol.asyncIterator]();
    const waiting = errorOf(() => pieces.next());
    await readReaches(seen, 0);
    await pieces.return();
    assert.is((await waiting).name, 'AbortError');
  }));

test('leaving a loop early lets the process exit in silence, though reads are under way', () =>
  withProxy(
    (request) => isRead(request) && request.begin >= 8 * MIB && faults.stallAfter(10),
    async (seen) => {
      // With its clock slowed, the child would be killed before it gave up on a stalled read.
      const script = `
        import { createEncoder } from 'serrate';
        import { scaleClock } from './test/interop/support/clock.mjs';
        scaleClock(30_000 / ${2 * CHILD_LIMIT_MS});
        const spec = { input: { columns: ['x'] }, features: [{ name: 'x', kind: 'dense' }] };
        const encoder = await createEncoder(spec, { threads: 1 });
        for await (const batch of encoder.batches('${bucket.url('large')}', { batchSize: 5 })) {
          console.log(batch.rows);
          await process.stdin.toArray();
          break;
        }`;
      const options = { cwd: packageRoot, timeout: CHILD_LIMIT_MS };
      const output = promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], options);
      await readReaches(seen, 8 * MIB).finally(() => output.child.stdin.end());
      assert.equal({ ...(await output) }, { stdout: '5\n', stderr: '' });
    },
  ));

test.run();

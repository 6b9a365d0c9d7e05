import { EventEmitter, once } from 'node:events';
import { existsSync, linkSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { createEncoder, exportTfRecord, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { FORMS, numberedSource, numberedSpec, passOver, range } from '../support/numbered-sources.ts';
import { runScript } from '../support/processes.ts';
import { errorOf } from '../support/refusals.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { until } from '../support/until.ts';

const THREADS = 3;
const encoder = await createEncoder(numberedSpec, { device: 'cpu', threads: THREADS });
const [table] = numberedSource('tables', [4]);
const never = () => new Promise(() => {});
const testWithProc = existsSync('/proc/self/task') ? test : test.skip;

/** Two billion rows, which take seconds to count. */
const huge = scratchFolder();
const millions = gzipMembers('1,1\n'.repeat(1_000_000));
const hugeFile = scratchFile('rows.gz', Buffer.concat([gzipMembers('id,guard\n'), ...Array(500).fill(millions)]));
for (const copy of range(4)) linkSync(hugeFile, join(huge, `${copy}.gz`));

async function* stalling() {
  yield table;
  await never();
}

const STAGES = {
  'splits are awaited': () => ({ splits: never, read: never }),
  'a read is awaited': () => ({ splits: () => [{ rows: 4 }], read: never }),
  'the first item is awaited': () => ({ [Symbol.asyncIterator]: () => ({ next: never }) }),
  'a window is being filled': stalling,
  'rows are being counted': () => huge,
};

const resources = () => ({
  threads: readdirSync('/proc/self/task').length,
  files: readdirSync('/proc/self/fd').length,
});

const most = { threads: 0, files: 0 };

test.before(async () => {
  if (testWithProc !== test) return;
  await passOver(await createEncoder(numberedSpec, { threads: 1 }), numberedSource('gzip', [5]), { shuffle: true });
  const { threads, files } = resources();
  // The addon's idle threads are shared by all calls, and stay.
  Object.assign(most, { threads: threads + THREADS - 1, files });
});

/** Idle Parquet workers end after a second, and a thread that has been joined may stay listed for a moment. */
const assertFreed = () =>
  until(
    () => Object.entries(resources()).every(([kind, count]) => count <= most[kind]),
    () => `${JSON.stringify(resources())} is over ${JSON.stringify(most)}`,
  );

for (const [stage, makeSource] of Object.entries(STAGES)) {
  testWithProc(`close and abort end the loop while ${stage}`, async () => {
    for (const wait of [async () => {}, setImmediate, () => setTimeout(50)]) {
      const loader = encoder.batches(makeSource(), { mode: 'train' });
      const batches = collect(loader);
      await wait();
      await loader.close();
      assert.equal(await batches, []);

      const controller = new AbortController();
      const error = errorOf(() => collect(encoder.batches(makeSource(), { mode: 'train', signal: controller.signal })));
      await wait();
      controller.abort(new Error('enough'));
      assert.is(await error, controller.signal.reason);
    }
    await assertFreed();
  });
}

for (const form of Object.keys(FORMS)) {
  testWithProc(`${form}: a loop that is left, closed or aborted frees all, and can be resumed`, async () => {
    const source = numberedSource(form, [60, 60, 60]);
    const options = { batchSize: 5, shuffle: { rows: 8 }, shard: { index: 0, count: 2 } };
    const { states } = await passOver(encoder, source, options);
    for (const ending of ['break', 'close', 'abort']) {
      const controller = new AbortController();
      const loader = encoder.batches(source, { ...options, signal: controller.signal });
      const loop = async () => {
        for await (const _batch of loader) {
          if (loader.stats.batches < 2) continue;
          if (ending === 'break') break;
          await (ending === 'close' ? loader.close() : controller.abort());
        }
      };
      if (ending === 'abort') assert.is((await errorOf(loop)).name, 'AbortError');
      else await loop();
      assert.equal([loader.stats.batches, loader.state()], [2, states[2]], ending);
    }
    await assertFreed();
  });
}

test('an unfinished count is not kept', async () => {
  const index = scratchPath('index');
  await errorOf(() => collect(encoder.batches(huge, { mode: 'train', index, signal: AbortSignal.timeout(50) })));
  await setTimeout(50);
  assert.not.ok(existsSync(index));
});

test('a loader that is closed before its loop reads nothing', async () => {
  const loader = encoder.batches({ splits: assert.unreachable, read: assert.unreachable });
  await loader.close();
  assert.equal(await collect(loader), []);
});

test('a slow consumer holds a source back, and leaving closes its readers', async () => {
  for (const shuffle of [false, { rows: 100 }]) {
    const counts = { pulled: 0, open: 0 };
    async function* read() {
      counts.open++;
      try {
        for (; ; counts.pulled++) yield await setImmediate(table.batches[0]);
      } finally {
        counts.open--;
      }
    }
    const source = { splits: () => Array(100).fill({ rows: 1e9 }), read };
    for await (const _batch of encoder.batches(source, { batchSize: 2, shuffle, keep: ['note'] })) {
      for (let seen = -1; seen !== counts.pulled && seen < 5000; await setTimeout(100)) seen = counts.pulled;
      break;
    }
    assert.ok(counts.pulled < 5000, `${counts.pulled} record batches were pulled`);
    await until(
      () => counts.open === 0,
      () => `${counts.open} readers are open`,
    );
  }
});

test('waitMs counts waiting for the source, and not the time of the consumer', async () => {
  const loader = encoder.batches({ splits: () => [{ rows: 4 }], read: () => setTimeout(60, table) }, { batchSize: 2 });
  const start = performance.now();
  for await (const _batch of loader) await setTimeout(50);
  const { waitMs } = loader.stats;
  assert.ok(waitMs >= 55 && waitMs <= performance.now() - start - 90, `${waitMs} ms`);
});

test('the process exits after a stop at any stage, and with a shuffled loop abandoned', () => {
  const script = `
    import { setTimeout } from 'node:timers/promises';
    import { createEncoder } from 'serrate';
    const encoder = await createEncoder(args.spec);
    const never = () => new Promise(() => {});
    for (const source of [args.huge, { splits: never, read: never }, { splits: () => [{ rows: 1 }], read: never }]) {
      const loader = encoder.batches(source, { mode: 'train' });
      const first = loader[Symbol.asyncIterator]().next();
      await setTimeout(30);
      await loader.close();
      console.log((await first).done);
    }
    await encoder.batches(args.small, { mode: 'train', batchSize: 1 })[Symbol.asyncIterator]().next();
  `;
  const args = { spec: numberedSpec, huge, small: numberedSource('text', [500]) };
  assert.is(runScript(script, { args }), 'true\ntrue\ntrue');
});

test('a fit or an export is aborted before its source has given anything, and the source is then closed', async () => {
  const reason = new Error('enough');
  for (const start of [
    (source, signal) => fit(numberedSpec, source, { signal }),
    (train, signal) => exportTfRecord({ train, spec: numberedSpec, out: scratchPath('out'), signal }),
  ]) {
    const controller = new AbortController();
    const source = new EventEmitter();
    async function* late() {
      try {
        controller.abort(reason);
        await once(source, 'ready');
        yield table;
      } finally {
        source.emit('closed');
      }
    }
    assert.is(await errorOf(() => start(late(), controller.signal)), reason);
    await Promise.all([once(source, 'closed'), source.emit('ready')]);
  }
});

test.run();

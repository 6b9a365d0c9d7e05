// Loaders that are dropped unclosed. Each script runs alone, so that all the descriptors and memory are its own.
import { tableFromArrays } from 'apache-arrow';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parquetOf } from '../support/columnar-files.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { numberedSource, range } from '../support/numbered-sources.ts';
import { runScript } from '../support/processes.ts';
import { scratchFile } from '../support/scratch.ts';

const LOADERS = 20;
const SETUP = `
  import { readdirSync, readlinkSync } from 'node:fs';
  import { setTimeout } from 'node:timers/promises';
  import { setFlagsFromString } from 'node:v8';
  import { runInNewContext } from 'node:vm';
  import { tableFromArrays } from 'apache-arrow';
  import { createEncoder } from 'serrate';
  setFlagsFromString('--expose-gc');
  const gc = runInNewContext('gc');
  const encoder = await createEncoder({ features: [{ name: 'id', kind: 'dense' }] }, { device: 'cpu', threads: 2 });
  const { signal } = new AbortController();

  /** As a trainer might: an object with the iterator, and a callback that leads back to it. */
  async function start(source, options) {
    const job = { loader: encoder.batches(source, { ...options, signal, onProgress: () => job.reports++ }), reports: 0 };
    job.iterator = job.loader[Symbol.asyncIterator]();
    await job.iterator.next();
    return job;
  }
  /** Closing follows a collection, and what it lets go of needs another. */
  async function collect() {
    for (let round = 0; round < 10; round++) await setTimeout(50, gc());
  }
  async function heldBeforeAndAfterDropping(source, options, held) {
    const jobs = [];
    while (jobs.length < ${LOADERS}) jobs.push(await start(source, options));
    await collect();
    const before = await held();
    jobs.length = 0;
    await collect();
    console.log(JSON.stringify([before, await held()]));
  }
`;
const run = (script, args = {}) => JSON.parse(runScript(SETUP + script, { args }));

const text = `id\n${'1\n'.repeat(4_000_000)}`;

test('their descriptors are closed', () => {
  const script = `
    const target = (name) => { try { return readlinkSync('/proc/self/fd/' + name); } catch {} };
    const held = () => readdirSync('/proc/self/fd').filter((name) => target(name) === args.file).length;
    await heldBeforeAndAfterDropping(args.file, {}, held);`;
  // Each row group that is being read has its own.
  const parquet = parquetOf(tableFromArrays({ id: new Int32Array(4_000_000) }), { groupRows: 4_000_000 });
  for (const content of [text, gzipMembers(text), parquet])
    assert.equal(run(script, { file: scratchFile('rows', content) }), [LOADERS, 0]);
});

test("their sources' reads are left, and the rows that were read ahead are freed", () => {
  const script = `
    let reads = 0;
    function* read() {
      try {
        for (reads++; ; ) yield tableFromArrays({ id: new Float64Array(32768) });
      } finally {
        reads--;
      }
    }
    const held = () => ({ reads, megabytes: process.memoryUsage().arrayBuffers >> 20 });
    await heldBeforeAndAfterDropping({ splits: () => [{ rows: 2 ** 40 }], read }, { mode: 'train' }, held);`;
  const [before, after] = run(script);
  assert.equal([before.reads, after.reads], [LOADERS, 0]);
  assert.ok(after.megabytes < before.megabytes / 3, `${after.megabytes} of ${before.megabytes} MB are held`);
});

test('a pass that only its iterator holds goes on, and still reports', () => {
  const script = `
    let reported = 0;
    const options = { batchSize: 10, onProgress: ({ rows }) => { reported = rows; } };
    const iterator = encoder.batches(args.folder, options)[Symbol.asyncIterator]();
    delete options.onProgress;
    const ids = [...(await iterator.next()).value.dense.values];
    await collect();
    for await (const batch of iterator) ids.push(...batch.dense.values);
    console.log(JSON.stringify([ids, reported]));`;
  assert.equal(run(script, { folder: numberedSource('Parquet', [100, 100]) }), [range(200), 200]);
});

test.run();

// The tests run in order: in the first, this thread has not yet loaded the addon.
import { once } from 'node:events';
import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { clickRows, clickSpec, clickTable, clickText } from '../support/click-log.ts';
import { ipcOf, parquetOf } from '../support/columnar-files.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { catalogue, shopClicks, shopNegatives, shopTable } from '../support/sampling-shop.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { until } from '../support/until.ts';
import { JOBS, runJobs } from './support/jobs.mjs';

const THREADS = 3;
const testWithProc = existsSync('/proc/self/task') ? test : test.skip;

const rows = clickRows(3000);
const items = scratchFile('items.arrow', ipcOf(shopTable(catalogue), 'file'));
const inputs = {
  clickSpec,
  gzip: scratchFile('clicks.gz', gzipMembers(clickText(rows))),
  parquet: scratchFile('clicks.parquet', parquetOf(clickTable(rows), { groupRows: 300 })),
  shopSpec: shopNegatives({ items }, { mask: { probability: 0.3 } }),
  shopClicks: scratchFile('shop.arrow', ipcOf(shopTable(shopClicks(1500)), 'file')),
  outputs: scratchFolder(),
};
const started = [];

function startWorker(device, { outputs = scratchFolder(), temporary = scratchFolder() } = {}) {
  const worker = new Worker(new URL('support/worker.mjs', import.meta.url), {
    workerData: { inputs: { ...inputs, outputs }, options: { device, threads: THREADS } },
    env: { ...process.env, SERRATE_TEST_GPU: 'simulated', TMPDIR: temporary },
    execArgv: [],
  });
  started.push(worker);
  return worker;
}

const terminateAll = () => Promise.all(started.splice(0).map((worker) => worker.terminate()));
test.after.each(terminateAll);

async function ask(worker, ...tasks) {
  worker.postMessage(tasks);
  const [answer] = await once(worker, 'message');
  return answer;
}

function openFiles() {
  return readdirSync('/proc/self/fd').flatMap((descriptor) => {
    try {
      return readlinkSync(`/proc/self/fd/${descriptor}`);
    } catch {
      return []; // It was closed meanwhile, as the listing's own is.
    }
  });
}

const threadCount = () => readdirSync('/proc/self/task').length;

/** Parquet holds the rows that gzip does, and reading it here would start workers of this thread's own. */
async function serialDigests() {
  const digests = {};
  for (const name of Object.keys(JOBS).filter((name) => name !== 'reading Parquet'))
    Object.assign(digests, await runJobs([name], inputs, { device: 'cpu', threads: 1 }));
  return { ...digests, 'reading Parquet': digests['reading gzip'] };
}

const expected = {};

test('workers use the addon at once, and it starts afresh after they are all terminated at work', async () => {
  const results = await Promise.all(['cpu', 'cuda'].map((device) => ask(startWorker(device), 'all jobs, for ever')));
  await terminateAll();
  Object.assign(expected, await serialDigests());
  assert.equal(results, [expected, expected]);
});

/** A device, and what a worker is doing on it when it is terminated. Stages share a worker, as each is slow to start. */
const VICTIMS = [
  ['cpu', 'loading the addon'],
  ['cuda', 'fitting', 'building tables'],
  ['cpu', 'spilling', 'encoding'],
  ['cpu', 'opening a temporary file'],
  ['cpu', 'exporting', 'reading Parquet'],
  ['cuda', 'sampling', 'reading gzip'],
  ['cpu', 'encoding on its own thread'],
  ['cpu', 'being refused'],
];

testWithProc('a worker that is terminated at any stage disturbs no other thread, and frees what it held', async () => {
  const before = { threads: threadCount(), files: openFiles().length };
  const [outputs, temporary] = [scratchFolder(), scratchFolder()];
  const survivor = startWorker('cpu');
  for (const [device, ...stages] of VICTIMS) {
    const victim = startWorker(device, { outputs, temporary });
    await ask(victim, ...stages);
    if (stages.includes('spilling'))
      await until(
        () => openFiles().some((path) => path.startsWith(temporary)),
        () => 'nothing was spilled',
      );
    const beside = [
      ask(survivor, 'one encoding'),
      JOBS.sampling(inputs, { device: 'cpu', threads: THREADS }, () => {}),
    ];
    await victim.terminate();
    assert.equal(await Promise.all(beside), [expected.encoding, expected.sampling], String(stages));
  }
  await terminateAll();

  // The addon's idle threads stay while this thread lives. One that has been joined may be listed for a moment more.
  await until(
    () => threadCount() <= before.threads + THREADS - 1 && openFiles().length <= before.files,
    () => `${JSON.stringify(before)} became ${threadCount()} threads, and ${openFiles()}`,
  );
  assert.equal(readdirSync(temporary), []);
  const left = readdirSync(outputs).flatMap((folder) => readdirSync(join(outputs, folder)));
  assert.equal(left, []);
});

test.run();

// `close` is called at points spread over the whole of each kind of work.
import { promiseHooks } from 'node:v8';
import { exportRecordIo, exportTfRecord, fit, retrieve } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { writeValueCounts } from '../../dist/jobs/store/value-counts.js';
import { collect } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable, clickText } from '../support/click-log.ts';
import { ipcOf, parquetOf } from '../support/columnar-files.ts';
import { withEnvironment } from '../support/environment.ts';
import { savedDigests, vocabulary } from '../support/fitted-parts.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { arrowOf, numbersFrom, tdmSpec } from '../support/sampling-specs.ts';
import { fullTree, levelsOf, treeTable } from '../support/sampling-trees.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { digestOf, digestOfFolder } from './support/digest.mjs';

const POINTS = Math.ceil(6 * (Number(process.env.SERRATE_TEST_RUNS) || 1));

const rows = clickRows(300);
const table = clickTable(rows, { cuts: [100, 200] });
const laterTable = clickTable(clickRows(300, 1));
const files = {
  text: scratchFile('clicks.csv', clickText(rows)),
  gzip: scratchFile('clicks.gz', gzipMembers(clickText(rows))),
  Arrow: scratchFile('clicks.arrow', ipcOf(table, 'file')),
  Parquet: scratchFile('clicks.parquet', parquetOf(table, { groupRows: 100 })),
};
const PASS = { mode: 'train', batchSize: 50, shuffle: { rows: 100 } };

const nodes = fullTree(2, 5);
const leaves = levelsOf(nodes).at(-1);
const clicks = arrowOf({
  user: numbersFrom(0, 200),
  item: numbersFrom(0, 200).map((at) => leaves[at % leaves.length]),
});
const treeSpec = tdmSpec(
  { tree: treeTable(nodes), negativesPerLevel: 1 },
  { features: [vocabulary('user'), vocabulary('item')] },
);

const fitClicks = (options) => fit(clickSpec, table, options);
const fitTree = (options) => fit(treeSpec, clicks, options);

/** Runs `work`, and calls `interrupt` between two of its promises' callbacks: after that many, or at once for 0. */
async function interrupted(work, callbacks, interrupt) {
  let count = 0;
  const stopCounting = promiseHooks.onAfter(() => {
    if (++count === callbacks) queueMicrotask(interrupt);
  });
  const running = work().finally(stopCounting);
  if (callbacks === 0) interrupt();
  return { result: await running, count };
}

/** `start(point)` gives `{ work, interrupt }`. Returns what the work gives when left alone, and in each interrupted run. */
async function sweep(start) {
  const { result: expected, count } = await interrupted((await start(0)).work, Infinity);
  const results = [];
  for (const point of numbersFrom(0, POINTS)) {
    const { work, interrupt } = await start(point);
    results.push((await interrupted(work, Math.floor((point * count) / POINTS), interrupt)).result);
  }
  return { expected, results };
}

const writing = (write) => async (encoder) => {
  const out = scratchPath('out');
  await write(encoder, out);
  return digestOfFolder(out);
};

const WORK = {
  'the first encode': [fitClicks, (encoder) => encoder.encode(table)],
  'a pass': [fitClicks, (encoder) => collect(encoder.batches(files.text, PASS))],
  'a sampled pass': [fitTree, (encoder) => collect(encoder.batches(clicks, PASS))],
  'a search': [
    fitTree,
    async (encoder) => {
      const score = (_batch, { keys }) => keys.map(Number);
      return String(await retrieve(encoder, clicks.slice(0, 3), { count: 2, score }));
    },
  ],
  save: [fitTree, writing((encoder, out) => encoder.save(out))],
  writeValueCounts: [fitClicks, writing((encoder, out) => writeValueCounts(encoder, out))],
  'a fit that extends it': [fitClicks, async (extend) => savedDigests(await fit(clickSpec, laterTable, { extend }))],
  'a TFRecord export': [
    fitClicks,
    writing((encoder, out) => exportTfRecord({ encoder, train: table, out, prebatch: 1 })),
  ],
  'a RecordIO export': [fitClicks, writing((encoder, out) => exportRecordIo({ encoder, train: table, out }))],
};

for (const [name, [open, use]] of Object.entries(WORK)) {
  test(`closing an encoder during ${name} changes nothing in its result`, async () => {
    const { expected, results } = await withEnvironment({ SERRATE_TEST_GPU: 'simulated' }, () =>
      sweep(async (point) => {
        const encoder = await open({ device: point % 2 === 0 ? 'cpu' : 'cuda', threads: 3 });
        return { work: () => use(encoder), interrupt: () => encoder.close() };
      }),
    );
    for (const result of results) assert.is(digestOf(result), digestOf(expected));
  });
}

test('an extended encoder outlives the one that it extends', async () => {
  const extend = await fitClicks();
  const encoder = await fit(clickSpec, laterTable, { extend });
  const expected = await extend.encode(table, { features: ['url', 'tags'] });
  extend.close();
  assert.is(digestOf(await encoder.encode(table, { features: ['url', 'tags'] })), digestOf(expected));
});

for (const [form, file] of Object.entries(files)) {
  test(`closing a loader of ${form} from outside its loop ends it after right batches, and it can resume`, async () => {
    const encoder = await fitClicks({ threads: 3 });
    const closings = [];
    const { expected, results } = await sweep(() => {
      const loader = encoder.batches(file, PASS);
      const work = async () => ({ batches: await collect(loader), resume: loader.state() });
      return { work, interrupt: () => closings.push(loader.close()) };
    });
    await Promise.all(closings);
    for (const { batches, resume } of results) {
      const rest = await collect(encoder.batches(file, { ...PASS, resume }));
      assert.is(digestOf([...batches, ...rest]), digestOf(expected.batches));
    }
  });
}

test.run();

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { parquetOf } from '../support/columnar-files.ts';
import { runScript } from '../support/processes.ts';
import { scratchFile } from '../support/scratch.ts';

const ROWS = 300_000;
const names = ['a', 'b', 'c', 'd'];
const table = tableOf(
  Object.fromEntries(names.map((name) => [name, 'int32'])),
  Array.from({ length: ROWS }, (_, at) => ({ a: at, b: at, c: at, d: at })),
);
const args = {
  file: scratchFile('rows.parquet', parquetOf(table, { groupRows: ROWS / 2 })),
  spec: { features: names.map((name) => ({ name, kind: 'dense' })) },
};

/** Each script runs under --input-type, which a worker must not inherit, and must end by itself. */
const PRELUDE = `
  import { createEncoder } from 'serrate';
  const endings = [];
  process.on('worker', (worker) => endings.push(new Promise((resolve) => worker.on('exit', resolve))));
  const countRows = async (loader) => { let rows = 0; for await (const batch of loader) rows += batch.rows; return rows; };
`;
const run = (script) => runScript(PRELUDE + script, { args });

test('no more workers start than there are threads, and text starts none', () => {
  const script = `
    // An idle worker may end and be replaced at any time, so this counts the most that were there at once.
    const live = new Set();
    let most = 0;
    process.on('worker', (worker) => {
      most = Math.max(most, live.add(worker).size);
      const terminate = worker.terminate.bind(worker);
      worker.terminate = () => live.delete(worker) && terminate();
    });
    const counts = [];
    await countRows((await createEncoder(args.spec)).batches(${JSON.stringify(scratchFile('x.csv', 'a,b,c,d\n1,2,3,4'))}));
    counts.push(most);
    for (const threads of [1, 3]) {
      await countRows((await createEncoder(args.spec, { threads })).batches(args.file));
      counts.push(most);
    }
    console.log(counts.join());`;
  assert.is(run(script), '0,1,3');
});

test('leaving a loop early, or closing it, ends every worker', () => {
  for (const leave of ['break', 'await loader.close()']) {
    const script = `
      const loader = (await createEncoder(args.spec, { threads: 2 })).batches(args.file);
      for await (const batch of loader) ${leave};
      const alive = setInterval(() => {}, 1000);
      console.log((await Promise.all(endings)).length >= 2);
      clearInterval(alive);`;
    assert.is(run(script), 'true');
  }
});

test('a loader that is abandoned holds up neither another nor the process', () => {
  const script = `
    const encoder = await createEncoder(args.spec, { threads: 1 });
    await encoder.batches(args.file)[Symbol.asyncIterator]().next();
    console.log(await countRows(encoder.batches(args.file)));`;
  assert.is(run(script), String(ROWS));
});

test('Parquet reads inside a Worker', () => {
  const inner = `
    const { workerData, parentPort } = require('node:worker_threads');
    import('serrate').then(async ({ createEncoder }) => {
      let rows = 0;
      for await (const batch of (await createEncoder(workerData.spec)).batches(workerData.file)) rows += batch.rows;
      parentPort.postMessage(rows);
    });`;
  const script = `
    const { Worker } = await import('node:worker_threads');
    new Worker(${JSON.stringify(inner)}, { eval: true, execArgv: [], workerData: args }).on('message', console.log);`;
  assert.is(run(script), String(ROWS));
});

(process.platform === 'linux' ? test : test.skip)(
  'decoders give way, and the calling thread keeps its priority',
  () => {
    const script = `
    const { readdirSync } = await import('node:fs');
    const { getPriority } = await import('node:os');
    const before = getPriority();
    for await (const batch of (await createEncoder(args.spec)).batches(args.file)) {
      const lowest = Math.max(...readdirSync('/proc/self/task').map((thread) => getPriority(Number(thread))));
      console.log(getPriority() - before, lowest === Math.min(before + 8, 19));
      break;
    }`;
    assert.is(run(script), '0 true');
  },
);

test('a decoded batch is freed once it is encoded, even where its columns are kept', () => {
  const script = `
    const decoded = [];
    process.on('worker', (worker) => worker.on('message', ({ ipc }) => ipc?.length > 10_000 && decoded.push(ipc)));
    const encoder = await createEncoder(args.spec);
    for (const options of [{}, { keep: ['a'] }]) {
      await countRows(encoder.batches(args.file, options));
      console.log([...new Set(decoded.splice(0).map((ipc) => ipc.length === 0))].join());
    }`;
  assert.is(run(script), 'true\ntrue');
});

test.run();

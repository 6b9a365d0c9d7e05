// However work is left behind, the process must end by itself, with status 0.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { clickRows, clickSpec, clickText } from '../support/click-log.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { runScript } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

const text = clickText(clickRows(5000)) + clickText(clickRows(5000, 1), { header: false }).repeat(40);
const packed = gzipMembers(text);
const args = {
  spec: clickSpec,
  plain: scratchFolder({ a: text, b: text }),
  gzip: scratchFolder({ a: packed, b: packed, c: packed }),
  small: scratchFolder({ a: clickText(clickRows(10)) }),
};

const SETUP = `
  const { fit } = await import('serrate');
  const encoder = await fit(args.spec, args.small, { threads: 3 });
  const open = (source) => encoder.batches(source, { batchSize: 100 });
`;

const ENDINGS = {
  'leaving loops early': 'for (const source of [args.plain, args.gzip]) for await (const batch of open(source)) break;',
  'abandoning loops unclosed':
    'for (const source of [args.plain, args.gzip]) await open(source)[Symbol.asyncIterator]().next();',
  'never starting a loop': 'open(args.plain);',
  'a failed call': `await fit(args.spec, args.plain, { input: { delimiter: ';' } }).catch(() => {});`,
  'process.exit while threads are busy': `
    fit(args.spec, args.gzip);
    await open(args.plain)[Symbol.asyncIterator]().next();
    console.log('done');
    process.exit(0);
  `,
};

for (const [name, ending] of Object.entries(ENDINGS)) {
  test(`the process exits after ${name}`, () => {
    assert.is(runScript(`${SETUP}${ending}\nconsole.log('done');`, { args }), 'done');
  });
}

test('a Worker may be terminated while it encodes, and the main thread carries on', () => {
  const worker = `
    import('node:worker_threads').then(async ({ parentPort, workerData: args }) => {
      ${SETUP}
      while (true) for await (const batch of open(args.gzip)) parentPort.postMessage(batch.rows);
    });
  `;
  const script = `
    import { once } from 'node:events';
    import { Worker } from 'node:worker_threads';
    ${SETUP}
    const worker = new Worker(args.worker, { eval: true, workerData: args, execArgv: [] });
    const [rows] = await once(worker, 'message');
    await worker.terminate();
    for await (const batch of open(args.small)) console.log(rows, batch.rows);
  `;
  assert.is(runScript(script, { args: { ...args, worker } }), '100 10');
});

test.run();

// Outages and signals in the midst of a write.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { tableFromArrays } from 'apache-arrow';
import { buildTree, fit, fitShard, loadEncoder, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readTree } from '../../dist/jobs/tree/read-tree.js';
import { ratingsTable, tfRecords, treeOf } from '../support/exports.ts';
import { packageRoot, serrateCommand } from '../support/processes.ts';
import { columnsOf } from '../support/raw-tables.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { scratchFile } from '../support/scratch.ts';
import { newBucket } from './support/s3-buckets.ts';
import { faults, withProxy } from './support/s3-proxy.ts';

const spec = { features: ['x', 'y'].map((name) => ({ name, kind: 'sparse', fill: '0' })) };
const rowsOf = (key) => tableFromArrays({ x: Int32Array.of(key, key + 1), y: Int32Array.of(key, key) });
const keyOf = (encoder) => Number(encoder.decode('y', [2])[0]);
const isChange = ({ kind }) => kind === 'complete' || kind === 'remove';

for (const [name, write, read] of [
  [
    'an encoder',
    async (key, out) => (await fit(spec, rowsOf(key))).save(out, { overwrite: true }),
    async (out) => keyOf(await loadEncoder(out)),
  ],
  [
    'a part',
    (key, out) => fitShard(spec, rowsOf(key), { shard: { index: 0, count: 1 }, out, overwrite: true }),
    async (out) => keyOf(await merge(out)),
  ],
  [
    'a tree',
    (key, out) => buildTree(rowsOf(key), { id: 'x', category: 'y', out, overwrite: true }),
    async (out) => Number((await columnsOf(await readTree({ source: out }, { id: 'x', columns: ['x', 'y'] }))).y[0]),
  ],
  [
    "an export's encoder",
    (key, out) => tfRecords({ train: rowsOf(key), spec, prebatch: 2, out, overwrite: true }),
    async (out) => keyOf(await loadEncoder(`${out}/encoder`)),
  ],
]) {
  test(`${name} is old or new and whole, whichever change an outage starts at`, async () => {
    const found = new Set();
    for (const [fault, requestsLost] of [
      [faults.drop, Number.POSITIVE_INFINITY],
      [faults.loseAnswer, Number.POSITIVE_INFINITY],
      // The store is back for the tidying, too late to say what became of the change.
      [faults.loseAnswer, 2],
    ]) {
      for (let spared = 0, wasHit = true; wasHit; spared++) {
        const out = (await newBucket()).url('out');
        await write(10, out);
        let [changes, lost, succeeded] = [0, 0, false];
        const choose = (request) => {
          if (changes > spared) return lost++ < requestsLost && faults.drop;
          return isChange(request) && ++changes > spared && fault;
        };
        const replace = () =>
          write(20, out).then(
            () => (succeeded = true),
            (error) => assert.is(error.code, 'IO', error.stack),
          );
        await warningsOf(() => withProxy(choose, replace, { AWS_MAX_ATTEMPTS: 1 }));
        const key = await read(out);
        if (succeeded) assert.is(key, 20);
        found.add(key);
        wasHit = changes > spared;
      }
    }
    assert.equal([...found], [10, 20]);
  });
}

/** Runs a program, and signals it when it makes a request that `isChosen` accepts. Gives how it ended. */
function interrupt([program, ...args], signal, isChosen) {
  const running = [];
  const choose = (request) => {
    if (running.length === 0 || !isChosen(request)) return undefined;
    running.pop().kill(signal);
    return faults.after(() => sleep(200));
  };
  return withProxy(choose, async () => {
    const child = spawn(program, args, { cwd: packageRoot, stdio: ['ignore', 'ignore', 'pipe'] });
    running.push(child);
    const [said, [status, signalled]] = await Promise.all([child.stderr.toArray(), once(child, 'close')]);
    return { status, signalled, said: said.join('') };
  });
}

const isPart = ({ kind }) => kind === 'part';
const programWriting = (path, rest) => [
  process.execPath,
  '--input-type=module',
  '--eval',
  `import { tableFromArrays } from 'apache-arrow'; import { openWriter } from 'serrate';
  const table = tableFromArrays({ x: new Float64Array(1 << 20) });
  const writer = await openWriter(${JSON.stringify(path)});
  ${rest}`,
];

test('a command that is interrupted aborts its upload, and says nothing', async () => {
  for (const [signal, status] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
    const { url, contents, unfinished } = await newBucket();
    const command = [...serrateCommand, 'sample', '--rows', '1e9', '--out', url('rows')];
    assert.equal(await interrupt(command, signal, isPart), { status, signalled: null, said: '' });
    assert.equal([await contents(), await unfinished()], [{}, []]);
  }
});

test('so does a program, which still dies of the signal', async () => {
  const { url, unfinished } = await newBucket();
  const program = programWriting(url('rows.arrow'), 'for (;;) await writer.write(table);');
  assert.equal(await interrupt(program, 'SIGINT', isPart), { status: null, signalled: 'SIGINT', said: '' });
  assert.equal(await unfinished(), []);
});

test('so does a program that exits, throws or forgets its writer', async () => {
  for (const [ending, status] of Object.entries({ 'process.exit(3)': 3, "throw new Error('own')": 1, '': 0 })) {
    const { url, unfinished } = await newBucket();
    const program = programWriting(url('rows.arrow'), `await writer.write(table); ${ending}`);
    assert.is((await interrupt(program, 'SIGINT', () => false)).status, status);
    assert.equal(await unfinished(), []);
  }
});

test('a signal waits for an export that is being put in place', async () => {
  const { url, contents, unfinished } = await newBucket();
  await tfRecords({ train: ratingsTable(21), prebatch: 2, out: url('out') });
  const train = scratchFile('rows.csv', 'x,y\n1,2\n3,4\n');
  const flags = ['--train', train, '--spec', scratchFile('spec.json', JSON.stringify(spec)), '--prebatch', '1'];
  const command = [...serrateCommand, 'export', 'tfrecord', ...flags, '--out', url('out'), '--overwrite'];
  assert.is((await interrupt(command, 'SIGINT', ({ kind }) => kind === 'remove')).status, 130);
  assert.equal(await contents('out/'), treeOf((await tfRecords({ train, spec, prebatch: 1 })).out));
  assert.equal(await unfinished(), []);
});

test.run();

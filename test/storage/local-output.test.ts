// Writers that race, the modes of what is replaced, and programs that are interrupted.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs, { chmodSync, chownSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { dirname, join } from 'node:path';
import { tableFromArrays } from 'apache-arrow';
import { buildTree, fit, fitShard, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ratingsTable, recordIo, tfRecords } from '../support/exports.ts';
import { packageRoot } from '../support/processes.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { FIVE_ITEMS, FIVE_OPTIONS } from '../support/trees.ts';

const RIVALS = [0, 1, 2, 3, 4, 5, 6, 7];
const train = ratingsTable(21);
const specOf = (...names) => ({ labels: ['rating'], features: names.map((name) => ({ name, kind: 'sparse' })) });
const spec = specOf('product');
const modeOf = (path) => (statSync(path).mode & 0o7777).toString(8);

async function writerOf(path, x, options) {
  const writer = await openWriter(path, options);
  await writer.write(tableFromArrays({ x: Int32Array.of(x) }));
  return writer;
}

/** Gives the index of the only one that succeeds. */
async function soleWinner(attempts) {
  const results = await Promise.allSettled(attempts);
  const losses = results.filter(({ status }) => status === 'rejected');
  assert.is(losses.length, results.length - 1);
  for (const { reason } of losses) assert.match(reason.message, 'exists already');
  return results.findIndex(({ status }) => status === 'fulfilled');
}

async function raceWriters() {
  for (const options of [{}, { format: 'csv', shard: { index: 0, count: 1 } }]) {
    const path = scratchPath('rows.csv');
    const writers = await Promise.all(RIVALS.map((x) => writerOf(path, x, options)));
    const winner = await soleWinner(writers.map((writer) => writer.close()));
    const [file] = (await writers[winner].close()).files;
    assert.is(readFileSync(file, 'utf8'), `x\n${winner}\n`);
    assert.is(readdirSync(dirname(file)).length, 1);
  }
}

test('of writers that close together, one succeeds and its rows stay', raceWriters);

test('that holds on a file system with no hard links too', async () => {
  const { link } = fs.promises;
  fs.promises.link = () => Promise.reject(Object.assign(new Error('not permitted'), { code: 'EPERM' }));
  syncBuiltinESMExports();
  try {
    await raceWriters();
  } finally {
    fs.promises.link = link;
    syncBuiltinESMExports();
  }
});

test('of encoders, trees, parts or exports that are saved together, one succeeds', async () => {
  const encoder = await fit(spec, train);
  const items = scratchFile('items.csv', FIVE_ITEMS);
  for (const save of [
    (out) => encoder.save(out),
    (out) => buildTree(items, { ...FIVE_OPTIONS, out }),
    (out) => fitShard(spec, train, { shard: { index: 0, count: 1 }, out }),
    (out, rival) => (rival % 2 ? tfRecords : recordIo)({ train, out }),
  ]) {
    const out = scratchPath('out');
    await soleWinner(RIVALS.map((rival) => save(out, rival)));
    assert.equal(readdirSync(dirname(out)), ['out']);
  }
});

test('a link to a file that is not there yet is written through', async () => {
  const folder = scratchFolder();
  symlinkSync('later.csv', join(folder, 'link.csv'));
  await (await writerOf(join(folder, 'link.csv'), 1)).close();
  assert.is(readFileSync(join(folder, 'later.csv'), 'utf8'), 'x\n1\n');
});

test('a replaced file keeps its mode, which its draft has too', async () => {
  for (const mode of ['600', '664', '444']) {
    const path = scratchFile('rows.csv', 'old');
    chmodSync(path, mode);
    const writer = await writerOf(path, 1, { overwrite: true });
    const modes = readdirSync(dirname(path)).map((name) => modeOf(join(dirname(path), name)));
    await writer.close();
    assert.equal([...modes, modeOf(path)], [mode, mode, mode]);
  }
});

(process.getuid() === 0 ? test : test.skip)('a replaced file keeps its owner and group', async () => {
  const path = scratchFile('rows.csv', 'old');
  chownSync(path, 1234, 5678);
  await (await writerOf(path, 1, { overwrite: true })).close();
  assert.equal([statSync(path).uid, statSync(path).gid], [1234, 5678]);
});

test('a replaced folder keeps its modes, and a further file gets the strictest', async () => {
  const { out } = await tfRecords({ train, spec });
  const modes = { '.': '750', encoder: '700', 'encoder/manifest.json': '640', 'encoder/vocabulary-0.arrow': '600' };
  for (const [name, mode] of Object.entries(modes)) chmodSync(join(out, name), mode);
  await tfRecords({ train, spec: specOf('product', 'customer'), out, overwrite: true });
  for (const [name, mode] of Object.entries({ ...modes, 'encoder/vocabulary-1.arrow': '600' }))
    assert.is(modeOf(join(out, name)), mode, name);
});

test('an empty private folder stays private', async () => {
  const out = scratchPath('encoder');
  mkdirSync(out, 0o700);
  await (await fit(spec, train)).save(out);
  assert.is(modeOf(out), '700');
});

/** Signals a program that has a writer open. Gives how it ended, and what it left. */
async function interrupt(signal, handler = '') {
  const path = scratchPath('rows.csv');
  const script = `import { openWriter } from 'serrate';
    const timer = setTimeout(() => {}, 60_000);
    ${handler}
    const writer = await openWriter(process.argv[1]);
    console.log('open');`;
  const child = spawn(process.execPath, ['--input-type=module', '--eval', script, path], { cwd: packageRoot });
  await once(child.stdout, 'data');
  child.kill(signal);
  return [...(await once(child, 'close')), readdirSync(dirname(path))];
}

test('a program still dies of a signal, and leaves no draft', async () => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) assert.equal(await interrupt(signal), [null, signal, []]);
});

test('a program that handles the signal can finish its output', async () => {
  const handler = "process.once('SIGINT', () => writer.close().then(() => clearTimeout(timer)));";
  assert.equal(await interrupt('SIGINT', handler), [0, null, ['rows.csv']]);
});

test('a handler that acts only when it is alone, as those of other libraries do, still acts', async () => {
  const handler = "process.on('SIGINT', () => process.listenerCount('SIGINT') === 1 && process.exit(7));";
  assert.equal(await interrupt('SIGINT', handler), [7, null, []]);
});

test.run();

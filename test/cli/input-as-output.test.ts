// No command writes where it reads.
import { closeSync, linkSync, openSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runSerrate } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

const LOG = 'click,item,category\n1,1,a\n0,2,b\n1,3,a\n';
const item = { name: 'item', kind: 'sparse' };
const specOf = (more) => JSON.stringify({ labels: ['click'], features: [{ ...item, fill: '1' }], ...more });

const cwd = scratchFolder({
  'logs/a.csv': LOG,
  'parts/part-00000.csv': LOG,
  'spec.json': specOf(),
  'ids.txt': '1\n2\n',
  'imported.json': specOf({ features: [{ ...item, ids: { method: 'vocabulary', file: 'ids.txt' } }] }),
  'tdm.json': specOf({ sampler: { type: 'tdm', tree: 'tree', id: 'item', features: ['item'], negativesPerLevel: 1 } }),
});
symlinkSync('logs/a.csv', join(cwd, 'soft.csv'));
symlinkSync('logs', join(cwd, 'linked'));
linkSync(join(cwd, 'logs/a.csv'), join(cwd, 'hard.csv'));

const run = (line, options) => runSerrate(line.split(' '), { cwd, ...options });
run('fit logs --spec spec.json --out encoder');
run('fit logs --spec spec.json --shard 0/1 --out part');
run('tree logs --id item --category category --out tree');
run('export tfrecord --train logs --spec spec.json --out records');

function everything() {
  const entries = readdirSync(cwd, { recursive: true, withFileTypes: true });
  const paths = entries.map((entry) => [join(entry.parentPath, entry.name), entry.isFile()]);
  return Object.fromEntries(paths.map(([path, isFile]) => [path, isFile && readFileSync(path, 'latin1')]));
}

function assertSpared(line, words, options) {
  const before = everything();
  assert.match(run(`${line} --overwrite`, { status: 2, ...options }).stderr, words);
  assert.equal(everything(), before);
}

for (const [line, destroyed] of [
  ['encode logs/a.csv --encoder encoder --out logs/a.csv', 'logs/a.csv'],
  ['encode logs/a.csv --encoder encoder --out soft.csv', 'logs/a.csv'],
  ['encode soft.csv --encoder encoder --out linked/a.csv', 'soft.csv'],
  ['encode logs/a.csv --encoder encoder --out hard.csv', 'logs/a.csv'],
  ['encode logs --encoder encoder --out logs/a.csv', 'logs/a.csv'],
  ['encode lo*/*.csv --encoder encoder --out soft.csv', 'logs/a.csv'],
  ['encode parts --encoder encoder --format csv --shard 0/1 --out parts', 'parts/part-00000.csv'],
  ['encode logs --spec spec.json --format jsonl --out spec.json', 'spec.json'],
  ['encode logs --spec imported.json --format csv --out ids.txt', 'ids.txt'],
  ['encode logs --encoder encoder --format jsonl --out encoder/manifest.json', 'encoder/manifest.json'],
  ['encode logs --spec tdm.json --format none --save-encoder tree', 'tree/'],
  ['fit logs --spec tdm.json --out tree', 'tree/'],
  ['fit tree/table-0.arrow --spec spec.json --shard 0/1 --out tree', 'tree/table-0.arrow'],
  ['merge part --out part', 'part/'],
  ['tree tree/*.arrow --id item --category category --out tree', 'tree/table-0.arrow'],
  ['export tfrecord --train records/encoder/vocabulary-0.arrow --exclude key --out records', 'records/encoder/'],
]) {
  test(`${line} is refused`, () => assertSpared(line, `would destroy the input ${destroyed}`));
}

for (const line of [
  'encode logs --encoder encoder --out linked/new.csv',
  'encode linked/*.csv --encoder encoder --out logs/new.csv',
  'encode logs --encoder encoder --format csv --shard 1/2 --out logs/encoded',
  'encode logs --encoder encoder --format none --index logs/index.json',
  'fit logs/* --spec spec.json --out logs/encoder',
]) {
  test(`${line} is refused, as the output would be input`, () => assertSpared(line, 'would be read as part of'));
}

test('standard input and output are followed to their files', () => {
  const [reading, appending] = ['r', 'a'].map((flags) => openSync(join(cwd, 'logs/a.csv'), flags));
  assertSpared('encode - --encoder encoder --out logs/a.csv', 'destroy standard input', {
    stdio: [reading, 'pipe', 'pipe'],
  });
  assertSpared('encode logs --encoder encoder --format csv', 'standard output: writing it would destroy', {
    stdio: ['ignore', appending, 'pipe'],
  });
  for (const descriptor of [reading, appending]) closeSync(descriptor);
});

test('output may lie beside the input, and an encoder may be extended in place', () => {
  run('encode logs/*.csv --encoder encoder --out logs/_rows.csv');
  run('encode logs --encoder encoder --out logs/_rows.csv --overwrite');
  run('encode logs/*.csv --encoder encoder --out logs/rows.parquet');
  writeFileSync(join(cwd, 'more.csv'), 'click,item\n1,4\n');
  run('fit more.csv --spec spec.json --extend encoder --out encoder --overwrite');
  assert.is(JSON.parse(run('inspect encoder --json').stdout).features[0].tableSize, 6);
});

test.run();

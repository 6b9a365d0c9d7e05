// A clone with one commit, whose "build" copies a product that labels its batches wrongly and cannot export RecordIO.
// `npm run test:bench` runs this.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { doctor } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { scratchPath } from '../../support/scratch.ts';
import { copyProduct } from './product-copy.ts';

const old = copyProduct();
old.edit('dist/jobs/loader/loader.js', 'yield batch;', 'batch.labels.label[0] = 7; yield batch;');
old.edit('dist/index.js', 'exportRecordIo', 'exportRecordIo as renamed');

const clone = copyProduct();
const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@localhost', '-c', 'commit.gpgsign=false'];
const git = (...args) => execFileSync('git', [...identity, ...args], { cwd: clone.folder, encoding: 'utf8' });
const builds = scratchPath('builds.txt');
const build = `cp -r '${old.folder}/dist' . && mkdir -p out/release && ln -s '${doctor().addon}' out/release/serrate.node`;
const files = {
  'package.json': {
    name: 'serrate',
    type: 'module',
    exports: './dist/index.js',
    scripts: { build: `${build} && echo built >> '${builds}'` },
  },
  'package-lock.json': { lockfileVersion: 3, packages: {} },
};
for (const [name, json] of Object.entries(files)) writeFileSync(join(clone.folder, name), JSON.stringify(json));
writeFileSync(join(clone.folder, '.gitignore'), '/*/\n/node_modules\n');
git('init', '--quiet');
git('add', '.');
git('commit', '--quiet', '--message', 'Start');
writeFileSync(join(clone.folder, 'notes.txt'), 'not committed');

const against = (ref, ...flags) => clone.run('bench/main.ts', ['--against', ref, '--rows=300', ...flags]);

test('an unknown ref is refused', () => {
  const { status, stderr } = against('no-such-branch');
  assert.is(status, 1);
  assert.match(stderr, '--against no-such-branch names no commit');
});

test("the commit's own build is timed, and the clone is left as it was", () => {
  const { status, stdout, stderr } = against('HEAD', '--only=fit', '--runs=1');
  assert.is(status, 0, stderr);
  assert.match(stdout, /^ {2}serrate .* outputs DIFFER in label$/m);
  const report = JSON.parse(readFileSync(join(clone.folder, 'out/bench.json'), 'utf8'));
  const [{ ours, theirs, ratio }] = report.duels[0].pairings;
  assert.is(ratio.median, ours.rowsPerSecond.median / theirs.rowsPerSecond.median);
  assert.equal([report.against, git('status', '--short')], [git('rev-parse', 'HEAD').trim(), '?? notes.txt\n']);
});

test('a case that the commit cannot run is named, and the commit is built only once', () => {
  const { status, stdout, stderr } = against('HEAD', '--only=recordio');
  assert.is(status, 1);
  assert.match(stdout, 'recordio: NOT COMPARED, as HEAD cannot prepare it');
  assert.match(stderr, "does not provide an export named 'exportRecordIo'");
  assert.is(readFileSync(builds, 'utf8'), 'built\n');
});

test.run();

import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { join } from 'node:path';
import { createEncoder, fit, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withEnvironment } from '../support/environment.ts';
import { fitParts } from '../support/fitted-parts.ts';
import { numberedSource, numberedSpec, passOver, range } from '../support/numbered-sources.ts';
import { assertRefused } from '../support/refusals.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';

const encoder = await createEncoder(numberedSpec, { device: 'cpu' });
const secondHalf = async (source, index) =>
  (await passOver(encoder, source, { index, shard: { index: 1, count: 2 } })).ids;
const countsIn = (index) => JSON.parse(readFileSync(index, 'utf8')).files.map(({ rows }) => rows);

const FOUR_ROWS = 'id,guard\n0,1\n1,1\n2,1\n3,1\n';
const THREE_ROWS_AS_LONG = 'id,guard\n0,1\n1,1\n2,1.000\n';
/** Over the size below which a file is not worth caching. */
const largeFile = () =>
  scratchFile(
    'large.csv',
    `id,guard,pad\n${range(10)
      .map((id) => `${id},1,${'x'.repeat(110_000)}\n`)
      .join('')}`,
  );

function writeAt(seconds, file, content) {
  writeFileSync(file, content);
  utimesSync(file, seconds, seconds);
  return file;
}

async function inCache(action) {
  const cache = scratchPath('cache');
  await withEnvironment({ XDG_CACHE_HOME: cache }, action);
  const folder = join(cache, 'serrate', 'index');
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

test('an index gathers the counts of all that it has seen, and is not written again', async () => {
  const index = scratchPath('rows.index');
  const sources = [numberedSource('text', [3, 0, 5]), numberedSource('gzip', [4]), numberedSource('UTF-16', [6])];
  for (const source of sources) await secondHalf(source, index);
  assert.equal(countsIn(index), [3, 0, 5, 4, 6]);
  assert.match(readFileSync(index, 'utf8'), /^\{"format":"serrate-index","version":1,/);
  utimesSync(index, 1000, 1000);
  assert.equal(await secondHalf(sources[0], index), [4, 5, 6, 7]);
  assert.is(statSync(index).mtimeMs, 1_000_000);
});

test('fit fills the same index as counting does, bad rows and all', async () => {
  for (const form of ['text', 'gzip']) {
    const source = numberedSource(form, [8200, 5], [2]);
    const [counted, fitted] = [scratchPath('counted'), scratchPath('fitted')];
    await secondHalf(source, counted);
    await fit(numberedSpec, source, { index: fitted, onBadRow: 'skip' });
    assert.is(readFileSync(fitted, 'utf8'), readFileSync(counted, 'utf8'));
  }
});

test('a file of another time or size is counted again', async () => {
  const [file, index] = [writeAt(1000, scratchPath('rows.csv'), FOUR_ROWS), scratchPath('index')];
  assert.equal(await secondHalf(file, index), [2, 3]);
  assert.equal(await secondHalf(writeAt(2000, file, THREE_ROWS_AS_LONG), index), [2]);
  assert.equal(await secondHalf(writeAt(2000, file, `${FOUR_ROWS}4,1\n5,1\n`), index), [3, 4, 5]);
  assert.equal(countsIn(index), [6]);
});

test('a file that was rewritten at the same size and time is counted again', async () => {
  const [file, index] = [scratchPath('rows.csv'), scratchPath('index')];
  for (const [content, half, rows] of [
    [FOUR_ROWS, [2, 3], 4],
    [THREE_ROWS_AS_LONG, [2], 3],
    [FOUR_ROWS, [2, 3], 4],
  ])
    assert.equal([await secondHalf(writeAt(1000, file, content), index), countsIn(index)], [half, [rows]]);
});

test('a change between the samples fails one pass, which names the file and mends the index', async () => {
  const padded = (middle) => `id,guard\n${'0,1\n'.repeat(2000)}${middle}${'0,1\n'.repeat(98_000)}`;
  const [two, one] = [padded('1,1\n2,1\n'), padded('1,1.000\n')];
  const readers = [
    async (file, index) => (await passOver(encoder, file, { index, mode: 'train' })).ids.length,
    async (file, index) => (await merge((await fitParts(numberedSpec, file, 2, { index })).folder)).inspect().rows,
  ];
  for (const rowsIn of readers) {
    const [file, index] = [writeAt(1000, scratchPath('rows.csv'), two), scratchPath('index')];
    await rowsIn(file, index);
    for (const [content, rows] of [
      [one, 100_001],
      [two, 100_002],
    ]) {
      await assertRefused(() => rowsIn(writeAt(1000, file, content), index), { code: 'INCOMPATIBLE', file });
      assert.equal([countsIn(index), await rowsIn(file, index)], [[rows], rows]);
    }
  }
});

test('a damaged index is made again', async () => {
  const [file, index] = [scratchFile('rows.csv', FOUR_ROWS), scratchPath('index')];
  await secondHalf(file, index);
  const good = readFileSync(index, 'utf8');
  for (const damaged of ['', good.slice(0, 9), good.slice(0, -30), good.replace('"rows":4', '"rows":2')]) {
    writeFileSync(index, damaged);
    assert.equal(await secondHalf(file, index), [2, 3]);
    assert.is(readFileSync(index, 'utf8'), good);
  }
});

test('a foreign or newer file is refused, and never overwritten', async () => {
  const source = scratchFile('rows.csv', FOUR_ROWS);
  for (const [content, code] of [
    [FOUR_ROWS, 'BAD_OPTION'],
    ['{"format":"serrate-index","version":2}', 'INCOMPATIBLE'],
  ]) {
    const index = scratchFile('index', content);
    await assertRefused(() => secondHalf(source, index), { code, file: index });
    await fit(numberedSpec, source, { index });
    assert.is(readFileSync(index, 'utf8'), content);
  }
});

test('an index that cannot be written costs a warning', async () => {
  const [file, index] = [scratchFile('rows.csv', FOUR_ROWS), join(scratchFile('plain', ''), 'index')];
  const warnings = await warningsOf(async () => assert.equal(await secondHalf(file, index), [2, 3]));
  assert.is(warnings.length, 1);
  assert.match(warnings[0], 'counts were not kept');
});

test('the cache keeps the counts of large files, from a count or a fit', async () => {
  const file = largeFile();
  assert.equal((await inCache(() => secondHalf(file))).map(countsIn), [[10]]);
  assert.equal((await inCache(() => fit(numberedSpec, file))).map(countsIn), [[10]]);
  assert.equal(await inCache(() => secondHalf(file, false)), []);
  assert.equal(await inCache(() => secondHalf(scratchFile('rows.csv', FOUR_ROWS))), []);
});

test('a cache that is spoilt or cannot be made stops nothing', async () => {
  const file = largeFile();
  const [entry] = await inCache(() => secondHalf(file));
  writeFileSync(entry, '\0'.repeat(100));
  for (const XDG_CACHE_HOME of [join(entry, '../../..'), scratchFile('plain', '')])
    assert.equal(await withEnvironment({ XDG_CACHE_HOME }, () => secondHalf(file)), range(10, 5));
  assert.equal(countsIn(entry), [10]);
});

test('ranks may fill one index at once', async () => {
  const [source, folder] = [numberedSource('text', [4, 4]), scratchFolder()];
  const halves = await Promise.all(range(4).map(() => secondHalf(source, join(folder, 'index'))));
  assert.equal(halves, Array(4).fill([4, 5, 6, 7]));
  assert.equal([readdirSync(folder), countsIn(join(folder, 'index'))], [['index'], [4, 4]]);
});

test('a user with no home has no cache, and still fits and shards', async () => {
  const { homedir } = os;
  os.homedir = () => assert.unreachable('uv_os_homedir returned ENOENT');
  syncBuiltinESMExports();
  try {
    await withEnvironment({ XDG_CACHE_HOME: undefined }, async () => {
      assert.is((await fit(numberedSpec, largeFile())).inspect().rows, 10);
      assert.equal(await secondHalf(largeFile()), [5, 6, 7, 8, 9]);
    });
  } finally {
    os.homedir = homedir;
    syncBuiltinESMExports();
  }
});

test.run();

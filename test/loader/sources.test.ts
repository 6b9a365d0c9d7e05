import { join } from 'node:path';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';

const folder = scratchFolder({
  'day_2.csv': 'x,y\n4,0\n',
  'day_0.csv': 'x,y\n1,0\n2,0',
  'day_1.gz': gzipMembers('y;extra;X\r\n0;0;3\r\n'),
  _SUCCESS: 'x,y\n98,0\n',
  '.day_0.csv.crc': 'x,y\n99,0\n',
});
const chunks = columnOf('int32', [1, 2, 3, 4], { cuts: [1, 1, 3] }).batches;

async function* slowly(items) {
  for (const item of items) yield await new Promise((resolve) => setImmediate(resolve, item));
}

async function read(source) {
  const encoder = await createEncoder(denseSpec());
  return denseOf(await collect(encoder.batches(source, { batchSize: 3 })), 'x');
}

const SOURCES = {
  'a folder': () => folder,
  'a glob': () => join(folder, '*'),
  'an array of paths': () => ['day_2.csv', 'day_0.csv', 'day_1.gz'].map((name) => join(folder, name)),
  'an array of globs': () => [join(folder, '*.gz'), join(folder, 'day_*.csv')],
  'an array of record batches': () => chunks,
  'an iterator of record batches': () => chunks.values(),
  'an async iterable of record batches': () => slowly(chunks),
};

for (const [name, makeSource] of Object.entries(SOURCES)) {
  test(`${name} gives each row once, in order`, async () => {
    assert.equal(await read(makeSource()), [1, 2, 3, 4]);
    assert.is((await fit(sparseSpec(), makeSource())).tableSizes.x, 6);
  });
}

test('a file whose name looks like a glob is read', async () => {
  assert.equal(await read(scratchFile('clicks [may] (1).csv', 'x\n7\n')), [7]);
});

test('files with no rows give no batches, and do not disturb the others', async () => {
  const files = { a: 'x,y\n', b: 'x,y\n5,0\n', c: '', d: gzipMembers('') };
  assert.equal(await read(scratchFolder(files)), [5]);
  const encoder = await createEncoder(denseSpec());
  assert.equal(await collect(encoder.batches(scratchFile('header.csv', files.a))), []);
  assert.equal(await collect(encoder.batches(columnOf('int32', []))), []);
});

test('a missing file is an I/O error, even beside others', async () => {
  const file = scratchPath('absent.csv');
  await assertRefused(() => read(file), { code: 'IO', file });
  await assertRefused(() => read([folder, file]), { code: 'IO', file });
});

test('a glob or folder with no files is an I/O error', async () => {
  await assertRefused(() => read(join(folder, '*.tsv')), { code: 'IO', words: ['*.tsv'] });
  await assertRefused(() => read(scratchFolder()), { code: 'IO' });
});

test("an iterable's own failure reaches the caller", async () => {
  const failure = new Error('the queue went away');
  async function* failing() {
    yield chunks[0];
    throw failure;
  }
  for (const consume of [read, (source) => fit(sparseSpec(), source)]) {
    const error = await errorOf(() => consume(failing()));
    assert.ok(error === failure || error.cause === failure, error.message);
  }
});

test('a bad row in an iterable is numbered from the start of the source', () =>
  assertRefused(() => read(slowly(columnOf('utf8', ['1', '2', '3', 'free'], { cuts: [2] }).batches)), {
    code: 'BAD_DATA',
    row: 3,
    column: 'x',
  }));

test.run();

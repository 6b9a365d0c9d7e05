import { existsSync, readFileSync } from 'node:fs';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ipcOf } from '../support/columnar-files.ts';
import { ratingsTable, recordIo, tfRecords, treeOf } from '../support/exports.ts';
import { outbrainData } from '../support/outbrain.ts';
import { runSerrate } from '../support/processes.ts';
import { parseRecords, readRecords } from '../support/recordio.ts';
import { identity } from '../support/sampling-specs.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { valuesByRecord } from '../support/tfrecord.ts';

const RATINGS = 'user,movie,stars,when\n1,2,4,9\n2,30,0.5,9\n0,2,3,9\n';
const ratings = scratchFile('ratings.csv', RATINGS);
const typed = scratchFile('ratings.arrow', ipcOf(ratingsTable(11), 'file'));
const spec = { labels: ['stars'], features: [identity('user'), { name: 'movie', kind: 'sparse' }] };
const specFile = scratchFile('spec.json', JSON.stringify(spec));

const flagsOf = (options) =>
  Object.entries(options).flatMap(([name, value]) => (value === true ? [`--${name}`] : [`--${name}`, value]));

function runExport(format, { out = scratchPath('out'), ...options }, settings) {
  return { out, ...JSON.parse(runSerrate(['export', format, ...flagsOf({ out, ...options })], settings).stdout) };
}

for (const [format, exporter, options] of [
  [
    'tfrecord',
    tfRecords,
    { train: typed, eval: typed, prebatch: 2, parts: 3, exclude: ['product', 'rating'], remainder: 'drop', gzip: true },
  ],
  [
    'recordio',
    recordIo,
    { train: ratings, validate: ratings, test: ratings, chunk: 2, customer: 'user', product: 'movie', label: 'stars' },
  ],
]) {
  test(`export ${format} writes and prints what the function gives`, async () => {
    const expected = await exporter(options);
    const files = treeOf(expected.out);
    const printed = runExport(format, { ...options, out: expected.out, overwrite: true });
    assert.equal(printed, JSON.parse(JSON.stringify(expected)));
    assert.equal(treeOf(expected.out), files);
  });
}

test('the outbrain preset is known by name', () => {
  const train = scratchFile('train.parquet', outbrainData(4).parquet);
  assert.equal(valuesByRecord(runExport('tfrecord', { train, spec: 'outbrain', prebatch: 4 }).train.files, 'label'), [
    [[0, 1, 0, 1]],
  ]);
});

test('typed data on standard input is dealt to the parts', () => {
  const input = ipcOf(ratingsTable(6), 'stream');
  const { train } = runExport('tfrecord', { train: '-', prebatch: 2 }, { input });
  assert.equal(valuesByRecord(train.files, 'customer').map(String), ['0,1', '2,3', '4,5']);
});

test('text on standard input is fitted, sized and then written', async () => {
  const { train } = runExport('recordio', { train: '-', spec: specFile }, { input: RATINGS });
  assert.equal(readRecords(train), readRecords((await recordIo({ train: ratings, spec })).train));
});

test('--encoder names a folder, and the flags that describe input apply', async () => {
  const encoder = scratchPath('encoder');
  await (await fit(spec, ratings)).save(encoder);
  const train = scratchFile('bare', '30:2:1\n30:2:bad\n');
  const flags = { delimiter: ':', columns: 'movie,user,stars', 'on-bad-row': 'skip', prebatch: 1 };
  const result = runExport('tfrecord', { train, encoder, ...flags }).train;
  assert.equal([valuesByRecord(result.files, 'movie'), result.badRows], [[[[3]]], 1]);
});

test("encode --format recordio writes the export's vectors, with labels only on request", async () => {
  const { encoder, train } = await recordIo({ train: ratings, spec });
  const unlabelled = 'user,movie\n1,2\n2,30\n0,2\n';
  const command = ['encode', '--encoder', encoder, '--format', 'recordio'];
  const { stdout } = runSerrate([...command, '-'], { input: unlabelled, encoding: 'latin1' });
  assert.equal(
    parseRecords(Buffer.from(stdout, 'latin1')),
    readRecords(train).map(({ label, ...vector }) => vector),
  );
  const out = scratchPath('rows.protobuf');
  runSerrate([...command, ratings, '--mode', 'eval', '--out', out]);
  assert.equal(readFileSync(out), readFileSync(train.files[0]));
});

test('bad data exits with 1 and bad usage with 2, and neither writes or prints a result', () => {
  const negative = scratchFile('negative.csv', 'customer,product,stars\n1,1,1\n-4,1,1\n');
  for (const [status, format, options, words] of [
    [1, 'recordio', { train: negative }, /negative\.csv line 3, column customer/],
    [2, 'recordio', { train: '-', test: '-' }, /standard input/i],
  ]) {
    const out = scratchPath('out');
    const input = 'customer,product,stars\n1,1,1\n';
    const { stdout, stderr } = runSerrate(['export', format, ...flagsOf({ ...options, out })], { status, input });
    assert.match(stderr, words);
    assert.equal([stdout, existsSync(out)], ['', false]);
  }
});

test.run();

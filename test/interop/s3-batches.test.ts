import { gzipSync } from 'node:zlib';
import { tableToIPC } from 'apache-arrow';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable, clickText } from '../support/click-log.ts';
import { jsonLinesOf } from '../support/json-lines.ts';
import { paddedText } from '../support/large-gzip.ts';
import { numberedSpec, passOver, range } from '../support/numbered-sources.ts';
import { runProgram } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { contentsOf, scratchFile, scratchFolder } from '../support/scratch.ts';
import { zstdFrame } from '../support/zstd-frames.ts';
import { newBucket } from './support/s3-buckets.ts';
import { faults, withProxy } from './support/s3-proxy.ts';

/** Three blocks, and more bytes in every format than opening a file reads. */
const ROWS = 20_000;
const TO_PARQUET = `
import sys, pyarrow.ipc, pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.ipc.open_file(sys.argv[1]).read_all(), sys.argv[2], row_group_size=7000)`;

const rows = clickRows(ROWS);
const table = clickTable(rows, { cuts: [7000, 14_000] });
const text = clickText(rows, { delimiter: '\t' });
const folder = scratchFolder({
  'log.tsv': text,
  'log.tsv.gz': gzipSync(text),
  'log.tsv.zst': zstdFrame(text),
  'log.jsonl': jsonLinesOf(rows),
  'log.arrow': tableToIPC(table, 'file'),
  'log.arrows': tableToIPC(table, 'stream'),
});
const converted = runProgram([
  process.env.SERRATE_PYTHON,
  '-c',
  TO_PARQUET,
  `${folder}/log.arrow`,
  `${folder}/log.parquet`,
]);
assert.is(converted.status, 0, converted.stderr);

const files = contentsOf(folder);
const bucket = await newBucket(files);
const encoder = await fit(clickSpec, table);
const open = (source, options) => encoder.batches(source, { batchSize: 1500, index: false, ...options });
const expected = await collect(open(table));

async function stateAfterOneBatch(source, options) {
  const loader = open(source, options);
  for await (const _ of loader) return loader.state();
}

for (const name of Object.keys(files)) {
  test(`${name} gives the batches of its table`, async () => {
    assertBatches(await collect(open(bucket.url(name))), expected);
  });

  test(`${name} gives them over connections that keep dropping`, () =>
    withProxy(
      ({ kind }) => kind === 'read' && faults.dropAfter(50_000),
      async () => assertBatches(await collect(open(bucket.url(name))), expected),
    ));

  test(`${name} is shuffled, sharded and resumed as on a disk`, async () => {
    for (const index of [0, 1]) {
      const options = { mode: 'train', seed: 3, shard: { index, count: 2 } };
      const local = await collect(open(`${folder}/${name}`, options));
      assertBatches(await collect(open(bucket.url(name), options)), local);
      const resume = await stateAfterOneBatch(bucket.url(name), options);
      assertBatches(await collect(open(bucket.url(name), { ...options, resume })), local.slice(1));
    }
  });

  test(`${name} fails by name if it changes while it is read`, () => {
    let reads = 0;
    return withProxy(
      ({ kind }) => kind === 'read' && ++reads > 2 && faults.refuse(412, 'PreconditionFailed'),
      () => {
        const refusal = { code: 'IO', file: bucket.url(name), words: ['changed'] };
        return assertRefused(() => collect(open(bucket.url(name), { mode: 'train' })), refusal);
      },
    );
  });
}

test('a large gzip object is read in the blocks that it has on a disk, by an index beside it', async () => {
  const packed = gzipSync(paddedText(8000), { level: 1 });
  const own = await newBucket({ 'rows.gz': packed });
  const [file, index] = [own.url('rows.gz'), own.url('index.json')];
  const numbered = await fit(numberedSpec, file, { index });
  const options = { mode: 'train', shuffle: { rows: 9 }, shard: { index: 1, count: 4 } };
  const local = await passOver(numbered, scratchFile('rows.gz', packed), options);
  await withProxy(
    () => {},
    async (seen) => {
      const bytesAsked = () =>
        seen
          .filter(({ kind, path }) => kind === 'read' && path.endsWith('.gz'))
          .reduce((total, { begin, headers }) => total + Number(headers.range.split('-')[1]) + 1 - begin, 0);
      assert.equal((await passOver(numbered, file, { ...options, index })).ids, local.ids);
      assert.ok(bytesAsked() < packed.length * 0.75, `${bytesAsked()} bytes`);
      assert.equal((await passOver(numbered, file, { index })).ids, range(8000));
    },
  );
});

test('a state is refused once the object has other bytes of the same size', async () => {
  const own = await newBucket({ 'log.tsv': text });
  const resume = await stateAfterOneBatch(own.url('log.tsv'));
  await own.put('log.tsv', text.replace('shop', 'SHOP'));
  await assertRefused(() => collect(open(own.url('log.tsv'), { resume })), { code: 'INCOMPATIBLE' });
});

test.run();

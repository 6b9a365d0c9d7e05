// Files that are not read are refused as what they are.
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { fit, inferSpec } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { collect, idsOf } from '../support/batch-columns.ts';
import { ipcOf } from '../support/columnar-files.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';

async function assertBothRefuse(source, expected) {
  await assertRefused(() => fit(sparseSpec(), source), { code: 'BAD_DATA', ...expected });
  await assertRefused(() => inferSpec(source), { code: 'BAD_DATA', ...expected });
}

const LIBSVM = '1 3:1 9:0.5\n0 4:2\n';
const bytes = (text) => Buffer.from(text, 'latin1');

for (const [name, content, words] of [
  ['train.txt', LIBSVM, ['libsvm', '"weighted"']],
  ['a9a.gz', gzipSync('# made by hand\r\n+1 3:1 9:1e-3 \r\n-1\r\n'), ['libsvm']],
  ['ranks.txt', '2 qid:7 1:0.5 # doc 3\n', ['libsvm', 'qid']],
  ['train.ffm', '1 0:3:1 1:9:1\n', ['libffm']],
  ['part-0', bytes('ORC\x11\x00\x00\x0a\x06\x12\x04'), ['ORC', 'Parquet']],
  ['log.avro', bytes('Obj\x01\x04\x14avro.codec'), ['Avro']],
  ['x.npy', bytes('\x93NUMPY\x01\x00v\x00'), ['NumPy']],
  ['frame.pkl', bytes('\x80\x04\x95\x1a\x00'), ['pickle']],
  ['log.db', bytes('SQLite format 3\x00'), ['SQLite']],
  ['train.tfrecord', bytes('\x2a\x01\x00\x00\x00\x00\x00\x00'), ['TFRecord']],
  ['log.xlsx', bytes('PK\x03\x04\x14\x00'), ['Excel']],
]) {
  test(`${name} is refused as ${words[0]}`, () => {
    const file = scratchFile(name, content);
    return assertBothRefuse(file, { file, words });
  });
}

test('the cure for libsvm works, and so does naming its cells', async () => {
  const columns = ['label', 'features'];
  const spec = {
    input: { columns },
    labels: ['label'],
    features: [{ name: 'features', kind: 'sparse', separator: ' ', weighted: true }],
  };
  await assertRefused(() => fit(spec, scratchFile('a.txt', LIBSVM)), { code: 'BAD_DATA', words: ['libsvm'] });
  const file = scratchFile('a.txt', LIBSVM.replaceAll(/^(\S+) /gm, '$1\t'));
  const [batch] = await collect((await fit(spec, file)).batches(file));
  assert.equal(
    [[...batch.labels.label], [...batch.sparse.weights]],
    [
      [1, 0],
      [1, 0.5, 2],
    ],
  );
  const even = { ...sparseSpec({ weighted: true }), input: { columns: ['y', 'x'], delimiter: ' ' } };
  assert.is((await fit(even, scratchFile('a.txt', '1 3:1\n0 4:2\n'))).tableSizes.x, 4);
});

test('a header that spells a signature is still a header', async () => {
  assert.is((await fit(sparseSpec(), scratchFile('a.tsv', 'ORCID\tx\n1\ta\n'))).tableSizes.x, 3);
});

const ARROW = ipcOf(columnOf('utf8', ['a']), 'stream');

for (const [note, content] of [
  ['dataset_info.json', '{\n  "citation": "",\n  "features": {"x": {"dtype": "string"}}\n}'],
  ['state.json', '{"_fingerprint": "ab", "_split": null}'],
  ['README.md', '# Clicks\n\nOne row a click, "as logged\n'],
  ['notes.txt', 'copied on Monday\n'],
]) {
  test(`${note} beside Arrow files is named, with a pattern that reads them`, async () => {
    const folder = scratchFolder({ 'data-00000-of-00001.arrow': ARROW, [note]: content });
    const pattern = `${folder}/*.arrow`;
    await assertBothRefuse(folder, { file: join(folder, note), words: ['note beside Arrow files', `"${pattern}"`] });
    assert.is((await fit(sparseSpec(), pattern)).tableSizes.x, 3);
  });
}

test('data that is named like a note is read', async () => {
  const folder = scratchFolder({ 'a.arrow': ARROW, 'b.txt': 'x\nb\n', 'README.md': '' });
  assert.equal(idsOf(await collect((await fit(sparseSpec(), folder)).batches(folder)), 'x'), [[2], [3]]);
});

test.run();

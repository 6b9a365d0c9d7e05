import { loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { corruptRatingsFile, ratingsTable, recordIo, tfRecords, treeOf } from '../support/exports.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { newBucket } from './support/s3-buckets.ts';
import { faults, withProxy } from './support/s3-proxy.ts';

const train = ratingsTable(21);
const spec = { labels: ['rating'], features: [{ name: 'product', kind: 'sparse' }] };

for (const [name, exporter, lastSplit, layout, lastFile] of [
  ['TFRecord', tfRecords, 'eval', { prebatch: 2 }, 'eval/part-r-00005'],
  ['RecordIO', recordIo, 'test', { chunk: 4 }, 'test/test_5.protobuf'],
]) {
  const wide = { train, [lastSplit]: train, spec, ...layout };

  test(`${name}: S3 gets the same files as a folder, and the result names them`, async () => {
    const bucket = await newBucket();
    const result = await exporter({ ...wide, out: bucket.url('out/') });
    assert.equal(await bucket.contents('out/'), treeOf((await exporter(wide)).out));
    assert.is(result[lastSplit].files.at(-1), bucket.url(`out/${lastFile}`));
    assert.equal((await loadEncoder(result.encoder)).tableSizes, { product: 9 });
  });

  test(`${name}: overwrite leaves no stale part, and touches no neighbour`, async () => {
    const bucket = await newBucket({ 'out-2/train/part-r-00000': 'other' });
    const { out } = await exporter({ ...wide, out: bucket.url('out') });
    const narrow = { train: ratingsTable(2), ...layout };
    await assertRefused(() => exporter({ ...narrow, out }), { code: 'IO', words: ['overwrite'] });
    await exporter({ ...narrow, out, overwrite: true });
    assert.equal(await bucket.contents('out/'), treeOf((await exporter(narrow)).out));
    assert.equal(Object.keys(await bucket.contents('out-2/')), ['train/part-r-00000']);
  });

  test(`${name}: a prefix with a file of the user's is never replaced`, async () => {
    const bucket = await newBucket({ 'out/train/train.csv': 'mine' });
    await assertRefused(() => exporter({ train, out: bucket.url('out'), overwrite: true }), { code: 'IO' });
    assert.equal(Object.keys(await bucket.contents()), ['out/train/train.csv']);
  });

  test(`${name}: bad input, an abort or a refused upload leaves nothing, or the earlier export`, async () => {
    for (const earlier of [false, true]) {
      const bucket = await newBucket();
      const out = bucket.url('out');
      if (earlier) await exporter({ train: ratingsTable(2), out });
      const before = await bucket.contents();
      const attempt = (options) => exporter({ ...wide, out, overwrite: true, ...options });
      const controller = new AbortController();
      function* aborting() {
        yield train;
        controller.abort();
        yield train;
      }
      const refuseLast = ({ kind, path }) =>
        kind === 'part' && path.endsWith(lastFile) && faults.refuse(403, 'AccessDenied');
      for (const [failing, code] of [
        [() => attempt({ [lastSplit]: corruptRatingsFile(), ...('chunk' in layout && { chunk: 500 }) }), 'BAD_DATA'],
        [() => attempt({ [lastSplit]: aborting(), signal: controller.signal }), DOMException.ABORT_ERR],
        [() => withProxy(refuseLast, () => attempt()), 'IO'],
      ]) {
        assert.is((await errorOf(failing)).code, code);
        assert.equal(await bucket.contents(), before);
        assert.equal(await bucket.unfinished(), []);
      }
    }
  });

  test(`${name}: a file that cannot be completed takes the others with it`, async () => {
    const bucket = await newBucket();
    const refuseLast = ({ kind, path }) =>
      kind === 'complete' && path.endsWith(lastFile) && faults.refuse(403, 'AccessDenied');
    await withProxy(refuseLast, () =>
      assertRefused(() => exporter({ ...wide, out: bucket.url('out') }), { code: 'IO' }),
    );
    assert.equal(await bucket.contents(), {});
    assert.equal(await bucket.unfinished(), []);
  });
}

test.run();

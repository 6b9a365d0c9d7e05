// Several writers of one path, and a job that would write where it reads.
import { setTimeout as sleep } from 'node:timers/promises';
import { tableFromArrays } from 'apache-arrow';
import { fit, loadEncoder, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ratingsTable, recordIo, tfRecords, treeOf } from '../support/exports.ts';
import { runSerrate } from '../support/processes.ts';
import { scratchFile } from '../support/scratch.ts';
import { withFastClock } from './support/clock.mjs';
import { newBucket } from './support/s3-buckets.ts';
import { faults, first, withProxy } from './support/s3-proxy.ts';

const RIVALS = [0, 1, 2, 3];
const spec = { features: [{ name: 'x', kind: 'sparse' }] };
const tableOf = (x) => tableFromArrays({ x: Int32Array.of(x) });
const encoders = await Promise.all(RIVALS.map((x) => fit(spec, tableOf(x))));
const keyIn = async (path) => Number((await loadEncoder(path)).decode('x', [2])[0]);

/** So that every rival has looked before any has published. */
const slowly = faults.after(() => sleep(300));
const unconditionally = (incoming, response) =>
  sleep(300).then(() => faults.rewrite(({ headers }) => delete headers['if-none-match'])(incoming, response));

async function soleWinner(attempts) {
  const results = await Promise.allSettled(attempts);
  const losses = results.filter(({ status }) => status === 'rejected');
  assert.is(losses.length, results.length - 1);
  for (const { reason } of losses) assert.match(reason.message, 'exists already');
  return results.findIndex(({ status }) => status === 'fulfilled');
}

async function writerOf(path, x) {
  const writer = await openWriter(path);
  await writer.write(tableOf(x));
  return writer;
}

for (const [name, choose] of Object.entries({
  'that takes conditions': ({ kind }) => kind === 'complete' && slowly,
  'that takes conditions and shows no uploads': ({ kind }) =>
    kind === 'uploads' ? faults.refuse(403, 'AccessDenied') : kind === 'complete' && slowly,
  'that refuses conditions': ({ kind, headers }) =>
    headers['if-none-match'] ? faults.refuse(501, 'NotImplemented') : kind === 'complete' && slowly,
  'that ignores conditions': ({ kind }) => kind === 'complete' && unconditionally,
})) {
  test(`on a store ${name}, one writer of a file or an encoder succeeds`, async () => {
    const { url, contents, unfinished } = await newBucket({}, { isPublic: true });
    await withProxy(choose, async () => {
      const writers = await Promise.all(RIVALS.map((x) => writerOf(url('rows.csv'), x)));
      const writer = await soleWinner(writers.map((own) => own.close()));
      assert.is(String((await contents())['rows.csv']), `x\n${writer}\n`);
      const saver = await soleWinner(encoders.map((encoder) => encoder.save(url('encoder'))));
      assert.is(await keyIn(url('encoder')), saver);
    });
    assert.equal(await unfinished(), []);
  });
}

/** A claim lasts two seconds. */
const withShortClaims = (action) => withFastClock(15, action);

test('of exports that have no file in common, one succeeds, even if it takes longer than a claim lasts', async () => {
  const { url, contents } = await newBucket();
  const [train, exporters] = [ratingsTable(21), [tfRecords, recordIo]];
  let firstPath = null;
  const completesFirstFile = ({ kind, path }) => {
    if (kind === 'complete') firstPath ??= path;
    return kind === 'complete' && path === firstPath;
  };
  const winner = await withProxy(
    // Once a file is there the rival gives up anyway. So the first goes unanswered twice, for a claim's length each.
    first(2, completesFirstFile, () => {}),
    () => withShortClaims(() => soleWinner(exporters.map((exporter) => exporter({ train, out: url('out') })))),
  );
  assert.equal(await contents('out/'), treeOf((await exporters[winner]({ train })).out));
});

test('encoders that replace one together leave one of them whole', async () => {
  const { url, contents } = await newBucket();
  await (await fit(spec, tableOf(9))).save(url('encoder'));
  const results = await withProxy(
    ({ kind }) => kind === 'complete' && slowly,
    () => Promise.allSettled(encoders.map((encoder) => encoder.save(url('encoder'), { overwrite: true }))),
  );
  for (const { reason } of results) if (reason) assert.match(reason.message, 'at the same time');
  assert.is(results[await keyIn(url('encoder'))].status, 'fulfilled');
  assert.is(Object.keys(await contents()).length, 2);
});

test('the claim of a writer that died lapses', async () => {
  const { url, unfinished } = await newBucket();
  const isRelease = ({ kind, path }) => kind === 'abort' && path.endsWith('/claim');
  await withProxy(first(1, isRelease, faults.refuse(404, 'NoSuchUpload')), () =>
    withShortClaims(async () => {
      await encoders[0].save(url('encoder'));
      await encoders[1].save(url('encoder'), { overwrite: true });
    }),
  );
  assert.equal([await keyIn(url('encoder')), await unfinished()], [1, ['encoder/.serrate/claim']]);
});

test('an output on S3 that is an input, or would become one, is refused', async () => {
  const { url, contents } = await newBucket({ 'logs/a.csv': 'x\n1\n' });
  const before = await contents();
  const flags = ['--spec', scratchFile('spec.json', JSON.stringify(spec)), '--overwrite'];
  for (const [input, out, words] of [
    ['logs/a.csv', 'logs/a.csv', 'would destroy'],
    ['logs/*.csv', 'logs/a.csv', 'would destroy'],
    ['logs/', 'logs/a.csv', 'would be read'],
    ['l*/*.csv', 'logs/b.csv', 'would be read'],
  ]) {
    assert.match(runSerrate(['encode', url(input), '--out', url(out), ...flags], { status: 2 }).stderr, words);
  }
  assert.equal(await contents(), before);
  runSerrate(['encode', url('logs'), '--out', url('logs-2/a.csv'), ...flags]);
});

test.run();

// A statistic is the same however its fit is cut up, and is saved with the encoder.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromIPC } from 'apache-arrow';
import { fit, loadEncoder, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect, denseOf } from '../support/batch-columns.ts';
import { withBlocks } from '../support/environment.ts';
import {
  assertSameEncoder,
  CPU,
  fitParts,
  MIB,
  rewriteManifest,
  savedFolder,
  vocabulary,
} from '../support/fitted-parts.ts';
import { count, folderOf, IN_ORDER, logOf, specOf, target, valuesIn } from '../support/key-statistics.ts';
import { runSerrate } from '../support/processes.ts';
import { foldOf, randomOf } from '../support/reference/row-hashes.ts';
import { assertRefused } from '../support/refusals.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';

process.removeAllListeners('warning');

const keyOf = (row) => [row % 50, `a long key of ${row % 700}`, `u${row}`, null][row % 4];
/** Labels whose sums as doubles would depend on their order. */
const logNamed = (file, rows) =>
  logOf(file, rows, keyOf).map((row) => ({ ...row, y: (randomOf(file, row.row, 1) - 0.3) * 10 ** (row.row % 9) }));
const [first, second] = [logNamed('a', 9000), logNamed('b', 3000)];
const source = folderOf([...first, ...second]);
const spec = specOf(
  target({}, { normalize: { method: 'zscore' } }),
  count({ normalize: { method: 'minmax' } }),
  target({ folds: 3 }, { name: 'band', kind: 'sparse', ids: { method: 'buckets', quantiles: 10 } }),
  vocabulary('key'),
);
const whole = await fit(spec, source, { ...CPU, threads: 1 });

test('threads, blocks and shards change no byte', async () => {
  await assertSameEncoder(await withBlocks({ bytes: 3000 }, () => fit(spec, source, { ...CPU, threads: 4 })), whole);
  for (const shards of [2, 5])
    await assertSameEncoder(await merge((await fitParts(spec, source, shards)).paths, CPU), whole);
});

test('the commands fit in shards, merge and overwrite', async () => {
  const [parts, out, specFile] = [
    scratchFolder(),
    await savedFolder(whole),
    scratchFile('spec.json', JSON.stringify(spec)),
  ];
  for (const index of [0, 1])
    runSerrate(['fit', source, '--spec', specFile, '--shard', `${index}/2`, '--out', join(parts, `${index}`)]);
  runSerrate(['merge', parts, '--out', out, '--overwrite']);
  await assertSameEncoder(await loadEncoder(out, CPU), whole);
});

test('a loaded encoder has the same batches and files', async () => {
  const loaded = await loadEncoder(await savedFolder(whole), CPU);
  await assertSameEncoder(loaded, whole);
  for (const options of [IN_ORDER, { mode: 'eval' }]) {
    const arraysOf = async (encoder) =>
      (await collect(encoder.batches(source, options))).map(({ dense, sparse }) => [dense.values, sparse.values]);
    assert.equal(await arraysOf(loaded), await arraysOf(whole));
  }
});

test('the file lists the sums of each key and fold, and inspect shows them', async () => {
  const log = scratchFile('log.csv', 'y,key\n1.5,b\n-0.25,a\n2,\n1,b\n');
  const folder = await savedFolder(await fit(specOf(target({ folds: 2 })), log, CPU));
  const listed = tableFromIPC(readFileSync(join(folder, 'statistic-0.arrow')))
    .toArray()
    .map((row) => [
      String(Buffer.from(row.key)),
      row.fold,
      row.count,
      Number(row.sum) + Number(row.fraction) / 2 ** 64,
    ]);
  const [b, a, missing, lastB] = [0, 1, 2, 3].map((row) => BigInt(foldOf('log', row, 2)));
  const ofB =
    b === lastB
      ? [['b', b, 2n, 2.5]]
      : [
          ['b', b, 1n, 1.5],
          ['b', lastB, 1n, 1],
        ].sort();
  assert.equal(listed, [...ofB, ['a', a, 1n, -0.25], ['', missing, 1n, 2]]);
  assert.match((await runSerrate(['inspect', folder])).stdout, 'target of 2 keys, label mean 1.0625');
});

test('extend adds to the sums, and keeps the fitted numbers', async () => {
  const plain = specOf(target(), count(), count({ name: 'scaled', normalize: { method: 'zscore' } }));
  const base = await loadEncoder(await savedFolder(await fit(plain, folderOf(first), CPU)), CPU);
  const extended = await fit(plain, folderOf(second), { ...CPU, extend: base });
  const atOnce = await fit(plain, source, CPU);
  for (const name of ['rate', 'seen'])
    assert.equal(await valuesIn(extended, source, IN_ORDER, name), await valuesIn(atOnce, source, IN_ORDER, name));
  assert.equal(extended.inspect().features[2].fitted, base.inspect().features[2].fitted);
  extended.close();
  assert.equal(denseOf(base.encodeSync({ key: 'u2' }), 'seen'), [1]);
  for (const [other, key] of [
    [specOf(target({ folds: 4 })), '"statistic"'],
    [{ ...plain, labels: [{ name: 'y', atLeast: 1 }] }, '"label"'],
  ])
    await assertRefused(() => fit(other, source, { ...CPU, extend: base }), { code: 'INCOMPATIBLE', words: [key] });
});

test('extend refuses another expression for the label, and warns of rows that it would count twice', async () => {
  const specWith = (y) => ({ ...specOf(target()), derive: { y } });
  const [old, fresh] = ['rating,key\n5,a\n1,b\n', 'stars,key\n4,a\n'].map((text) => scratchFile('log.csv', text));
  const extend = await loadEncoder(await savedFolder(await fit(specWith('rating >= 4'), old, CPU)), CPU);
  const warningsOn = (y, file) => warningsOf(() => fit(specWith(y), file, { ...CPU, extend }));
  assert.equal(await warningsOn('stars>=4', fresh), []);
  assert.match(String(await warningsOn('rating >= 4', old)), 'twice');
  await assertRefused(() => warningsOn('stars >= 3', fresh), { code: 'INCOMPATIBLE', words: ['label expression'] });
});

test('memory follows the keys and not the rows, and too many are refused', async () => {
  const limited = { ...CPU, threads: 2, memoryLimit: 4 * MIB };
  const few = await fit(specOf(target()), folderOf(logOf('log', 100_000, (row) => row % 100)), limited);
  assert.is(few.inspect().features[0].statistic.keys, 100);
  const many = folderOf(logOf('log', 100_000, (row) => row));
  const refusal = { code: 'LIMIT', words: ['"rate"', 'memoryLimit'] };
  await assertRefused(() => fit(specOf(target()), many, limited), refusal);
  const { paths } = await fitParts(specOf(target()), many, 2);
  await assertRefused(() => merge(paths, limited), refusal);
});

test('a damaged or incomplete folder is refused', async () => {
  const refusal = { code: 'INCOMPATIBLE' };
  const flipped = await savedFolder(whole);
  const bytes = readFileSync(join(flipped, 'statistic-0.arrow'));
  bytes[bytes.length >> 1] ^= 1;
  writeFileSync(join(flipped, 'statistic-0.arrow'), bytes);
  await assertRefused(() => loadEncoder(flipped), { ...refusal, words: ['statistic-0.arrow', 'checksum'] });
  for (const [change, word] of [
    [(manifest) => manifest.statistics.pop(), '"band"'],
    [(manifest) => Object.assign(manifest.spec.features[0].statistic, { folds: 2 }), 'malformed'],
    [
      (manifest) => Object.assign(manifest.statistics[0], manifest.vocabularies[0], { feature: 'rate' }),
      'manifest.json',
    ],
  ]) {
    const folder = await savedFolder(whole);
    rewriteManifest(folder, change);
    await assertRefused(() => loadEncoder(folder), { ...refusal, words: [word] });
  }
});

test.run();

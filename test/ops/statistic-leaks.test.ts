// Each way in which a row's own label could reach its target statistic is safe, or gives a warning or an error.
import { cpSync, readFileSync } from 'node:fs';
import { fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { collect, denseOf, idsOf, labelsOf } from '../support/batch-columns.ts';
import { parquetOf } from '../support/columnar-files.ts';
import { recordIo, tfRecords } from '../support/exports.ts';
import { CPU, savedFolder } from '../support/fitted-parts.ts';
import { count, csvOf, folderOf, IN_ORDER, logOf, specOf, target, valuesIn } from '../support/key-statistics.ts';
import { range } from '../support/numbered-sources.ts';
import { runSerrate } from '../support/processes.ts';
import { fitStatistic } from '../support/reference/key-statistics.ts';
import { foldOf } from '../support/reference/row-hashes.ts';
import { assertRefused } from '../support/refusals.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { valuesOf } from '../support/tfrecord.ts';
import { testEveryVariant } from '../support/variants.ts';

process.removeAllListeners('warning');

const leaksOf = async (action) => (await warningsOf(action)).filter((message) => message.includes('own label'));
const assertSilent = async (action) => assert.equal(await leaksOf(action), []);

async function assertWarned(action, ...words) {
  const messages = await leaksOf(action);
  assert.is(messages.length, 1, String(messages));
  for (const word of words) assert.match(messages[0], word);
}

const spec = specOf(target({ smoothing: 1 }));
const uniqueLog = (file, rows) => logOf(file, rows, (row) => `${file} ${row}`);
const meanOf = (log) => Math.fround(log.filter(({ y }) => y).length / log.length);
const tableOfLog = (log) => tableOf({ y: 'int32', key: 'utf8' }, log);
const distinct = (values) => [...new Set(values)];

testEveryVariant('on unique keys, training gives every row one value, in any pass', async (options) => {
  const log = [...uniqueLog('a', 10_000), ...uniqueLog('b', 500)];
  const source = folderOf(log);
  const encoder = await fit(spec, source, options);
  await assertSilent(async () => {
    const batches = await collect(encoder.batches(source, { mode: 'train', epoch: 3 }));
    for (const index of range(2)) {
      const settings = { mode: 'train', batchSize: 700, shard: { index, count: 2 } };
      const loader = encoder.batches(source, settings);
      for await (const batch of loader) if (batches.push(batch) && loader.stats.batches === 3) break;
      batches.push(...(await collect(encoder.batches(source, { ...settings, resume: loader.state() }))));
    }
    assert.is(denseOf(batches, 'rate').length, 2 * log.length);
    assert.equal(distinct(denseOf(batches, 'rate')), [meanOf(log)]);
  });
  // The same rows with all folds show that there was a label to leak.
  const leaked = await collect(encoder.batches(source, { mode: 'eval' }));
  assert.equal(
    denseOf(leaked, 'rate').map((value) => Number(value > meanOf(log))),
    labelsOf(leaked, 'y'),
  );
});

test('on shared keys, swapping two labels of a fold changes no value in that fold', async () => {
  const log = logOf('log', 400, (row) => row % 40);
  const inFold = ({ row }) => foldOf('log', row, 5) === 2;
  const one = log.find((row) => inFold(row) && row.y === 1);
  const other = log.find((row) => inFold(row) && row.y === 0 && row.key !== one.key);
  const swapped = log.map((row) => (row === one || row === other ? { ...row, y: 1 - row.y } : row));
  const [before, after] = await Promise.all(
    [log, swapped]
      .map((rows) => folderOf(rows))
      .map(async (source) => valuesIn(await fit(spec, source, CPU), source, IN_ORDER)),
  );
  const changed = log.filter((_, at) => before[at] !== after[at]);
  assert.ok(changed.length > 0);
  assert.equal(changed.filter(inFold), []);
});

test('a moved folder is safe, and a renamed, converted or reordered copy is warned of', async () => {
  const log = uniqueLog('log', 300);
  const source = folderOf(log);
  const encoder = await loadEncoder(await savedFolder(await fit(spec, source, CPU)), CPU);
  const train = (copy) => valuesIn(encoder, copy, IN_ORDER);
  const moved = scratchFolder();
  cpSync(source, moved, { recursive: true });
  await assertSilent(async () => assert.equal(distinct(await train(moved)), [meanOf(log)]));

  const renamed = scratchFile('train.csv', csvOf(log));
  await assertWarned(() => train(renamed), 'train.csv is not known', '"rate"');
  await assertSilent(() => train(renamed));
  await assertWarned(() => train(scratchFile('log.csv', csvOf(log.toReversed()))), 'log.csv is not known');
  await assertWarned(() => train(tableOfLog(log)), 'the input is not known');
  const converted = scratchFile('log.parquet', await parquetOf(tableOfLog(log)));
  await assertWarned(async () => assert.equal(distinct(await train(converted)), [meanOf(log)]), 'log.parquet');
});

test('the default mode warns on the fitted rows, and on no others', async () => {
  const source = folderOf(uniqueLog('log', 300));
  const encoder = await fit(specOf(target(), count()), source, CPU);
  await assertSilent(() => collect(encoder.batches(folderOf(uniqueLog('later', 300)))));
  await assertSilent(() => collect(encoder.batches(source, { mode: 'predict' })));
  await assertSilent(() => collect(encoder.batches(source, { features: ['seen'] })));
  await assertWarned(() => collect(encoder.batches(source)), 'log.csv', 'set mode to "train"');
  const copy = scratchFile('copy.csv', csvOf(uniqueLog('log', 300)));
  await assertWarned(() => collect(encoder.batches(copy)), 'copy.csv');
  const args = ['encode', source, '--spec', scratchFile('spec.json', JSON.stringify(spec)), '--format', 'jsonl'];
  assert.match((await runSerrate(args)).stderr, 'own labels');
  const { stdout, stderr } = await runSerrate([...args, '--mode', 'train']);
  assert.not.match(stderr, 'own labels');
  assert.is(distinct(JSON.parse(stdout).dense.values).length, 1);
});

test('encode is safe on the fitted table, and warns of any other rows in training', async () => {
  const log = uniqueLog('', 300);
  const table = tableOfLog(log);
  const fresh = () => fit(spec, table, CPU);
  const encoder = await fresh();
  await assertSilent(async () => {
    for (const batch of [encoder.encodeSync(table, { mode: 'train' }), await encoder.encode(table, { mode: 'train' })])
      assert.equal(distinct(denseOf(batch, 'rate')), [meanOf(log)]);
    encoder.encodeSync(log.slice(0, 3));
    await collect(encoder.batches(table, { mode: 'train' }));
  });
  await assertWarned(() => encoder.encodeSync(table), 'set mode to "train"');
  for (const rows of [table.slice(100), tableOfLog(log.toReversed()), log])
    await assertWarned(async () => (await fresh()).encodeSync(rows, { mode: 'train' }), 'is not known');
  await assertWarned(async () => collect((await fresh()).batches(table.batches.values(), IN_ORDER)), 'is not known');
});

test('rows that are fitted under two names are warned of', async () => {
  const csv = csvOf(uniqueLog('log', 300));
  await assertWarned(() => fit(spec, scratchFolder({ 'a.csv': csv, 'b.csv': csv }), CPU), '"b"', 'a copy of "a"');
  const first = scratchFile('a.csv', csv);
  const extend = await fit(spec, first, CPU);
  await assertWarned(() => fit(spec, scratchFile('b.csv', csv), { ...CPU, extend }), 'a copy of', '"a"', '"b"');
  await assertSilent(async () => {
    const again = await fit(spec, first, { ...CPU, extend });
    assert.is(distinct(await valuesIn(again, first, IN_ORDER)).length, 1);
  });
});

test('the exports leave out folds in the training split alone', async () => {
  const log = uniqueLog('log', 300);
  const [train, later] = [folderOf(log), folderOf(log.slice(0, 20).map((row) => ({ ...row, file: 'later' })))];
  const served = log.slice(0, 20).map((row) => Math.fround(fitStatistic(spec.features[0], log)(row, 'eval')[0]));
  await assertSilent(async () => {
    for (const source of [train, tableOfLog(log).batches.values()]) {
      const written = await tfRecords({ spec, train: source, eval: later, prebatch: 10, ...CPU });
      assert.equal(distinct(valuesOf(written.train, 'rate')), [meanOf(log)]);
      assert.equal(valuesOf(written.eval, 'rate'), served);
    }
    const unlabelled = await tfRecords({ spec, train, exclude: ['y'], prebatch: 10, ...CPU });
    assert.equal(distinct(valuesOf(unlabelled.train, 'rate')), [meanOf(log)]);
    const written = await recordIo({ spec, train, validate: later, ...CPU });
    const holds = ({ files }, value) => readFileSync(files[0]).includes(Buffer.from(Float32Array.of(value).buffer));
    assert.equal(
      [meanOf(log), served[0]].map((value) => holds(written.train, value)),
      [true, false],
    );
    assert.ok(holds(written.validate, served[0]));
  });
  const encoder = await fit(spec, train, CPU);
  await assertWarned(() => tfRecords({ encoder, train: later, prebatch: 10 }), 'later.csv is not known');
});

const items = scratchFile(
  'items.csv',
  `key,shelf\n${range(12)
    .map((key) => `${key},${key % 3}\n`)
    .join('')}`,
);
const itemId = { name: 'key', kind: 'sparse', ids: { method: 'identity' } };
const sampledSpec = (...features) => ({
  ...specOf(itemId, ...features),
  sampler: { type: 'negative', items, id: 'key', count: 30, features: ['key', ...features.map(({ name }) => name)] },
});

testEveryVariant('input items leave out their fold, and drawn items each fold in turn', async (options) => {
  const log = logOf('log', 140, (row) => row % 10);
  const source = folderOf(log);
  const features = [target({ folds: 2 }, { name: 'halves' }), count(), target()];
  const encoder = await fit(sampledSpec(...features), source, options);
  for (const mode of ['train', 'eval']) {
    const batches = await collect(encoder.batches(source, { mode, shuffle: false, batchSize: 20 }));
    for (const feature of features) {
      const reference = fitStatistic(feature, log);
      const { folds = 5 } = feature.statistic;
      for (const [step, { items }] of batches.entries()) {
        const row = range(99).find((own) => foldOf('log', own, folds) === step % folds);
        const drawn = idsOf(items, 'key')
          .slice(20)
          .map(([key]) => ({ key, file: 'log', row }));
        const expected = [...log.slice(20 * step, 20 * step + 20), ...drawn].map((one) => reference(one, mode)[0]);
        assert.equal(denseOf(items, feature.name), expected.map(Math.fround), `${feature.name} in ${mode}`);
      }
    }
  }
});

test('keys that only the item table has are served, but need a join to be fitted or trained on', async () => {
  const log = logOf('log', 60, (row) => row % 10).map((row) => ({ ...row, shelf: row.key % 3 }));
  const byShelf = sampledSpec(target({}, { column: 'shelf' }));
  await assertRefused(() => fit(byShelf, folderOf(log)), { code: 'BAD_DATA', column: 'shelf', words: ['"rate"'] });
  const encoder = await fit(byShelf, folderOf(log, ['y', 'key', 'shelf']), CPU);
  await assertRefused(() => collect(encoder.batches(folderOf(log), IN_ORDER)), {
    code: 'BAD_DATA',
    words: ['own label'],
  });
  const joined = await fit({ ...byShelf, joins: [{ source: items, on: 'key' }] }, folderOf(log), CPU);
  const [batch] = await collect(joined.batches(folderOf(log), IN_ORDER));
  const reference = fitStatistic(byShelf.features[1], log);
  assert.equal(
    denseOf(batch.items, 'rate').slice(0, 60),
    log.map((row) => Math.fround(reference(row, 'train')[0])),
  );
  const served = (row) => denseOf(encoder.encodeSync(row).items, 'rate');
  assert.equal(served({ key: 4 }), served({ key: 4, shelf: 1 }));
});

test.run();

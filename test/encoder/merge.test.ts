import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { tableFromArrays, tableFromIPC } from 'apache-arrow';
import { fit, fitShard, loadEncoder, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { clickRows, clickSpec, clickTable, clickText, seededRandom } from '../support/click-log.ts';
import { parquetOf } from '../support/columnar-files.ts';
import { featureScenarios } from '../support/feature-scenarios.ts';
import { assertSameEncoder, CPU, fitParts, rewriteManifest, savedFolder, vocabulary } from '../support/fitted-parts.ts';
import { numberedSource, numberedSpec, sum } from '../support/numbered-sources.ts';
import { checkProperty } from '../support/properties.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { sampledClicks, sampledSpecs } from '../support/sampled-batches.ts';
import { assertSampled, warningsOf } from '../support/sampling-assertions.ts';
import { arrowOf, negativeSpec, TRAIN } from '../support/sampling-specs.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';

const statisticsOf = (column) => [
  { name: `${column} z`, kind: 'dense', column, fill: 'mean', clip: { max: 700 }, normalize: { method: 'zscore' } },
  { name: `${column} range`, kind: 'dense', column, fill: 'median', normalize: { method: 'minmax' } },
  { name: `${column} bucket`, kind: 'sparse', column, ids: { method: 'buckets', quantiles: 7 } },
];
const spec = { ...clickSpec, features: [...clickSpec.features, ...statisticsOf('price')] };
const rows = clickRows(601);
const days = [rows.slice(0, 50), [], rows.slice(50, 400), rows.slice(400)];
const folderOf = (write) => scratchFolder(Object.fromEntries(days.map((day, at) => [`day-${at}`, write(day)])));
const textFolder = folderOf(clickText);

/** Gives the merged encoder, and what each shard read. */
async function assertAsOneFit(ownSpec, source, count, options = {}) {
  const { folder, results } = await fitParts(ownSpec, source, count, options);
  const merged = await merge(folder, CPU);
  await assertSameEncoder(merged, await fit(ownSpec, source, { ...options, ...CPU }), `${count} shards`);
  assert.is(sum(results.map((result) => result.rows)), merged.inspect().rows);
  return { merged, shares: results.map((result) => result.rows), results };
}

const FILES = {
  text: textFolder,
  gzip: folderOf((day) => gzipSync(clickText(day))),
  Parquet: folderOf((day) => parquetOf(clickTable(day), { groupRows: 70 })),
};
for (const [form, source] of Object.entries(FILES)) {
  test(`shards of ${form} take whole files, or else equal runs, and merge into one fit`, async () => {
    assert.equal((await assertAsOneFit(spec, source, 2)).shares, [350, 251]);
    assert.equal((await assertAsOneFit(spec, source, 5)).shares, [121, 120, 120, 120, 120]);
  });
}

test('a shard whose only file is empty adds nothing', async () => {
  assert.equal((await assertAsOneFit(spec, textFolder, 4)).shares, [350, 201, 50, 0]);
});

test('Tables and custom sources merge into one fit, also with one shard or more shards than rows', async () => {
  await assertAsOneFit(spec, clickTable(rows), 1);
  await assertAsOneFit(
    spec,
    days.map((day) => clickTable(day)),
    3,
  );
  assert.equal((await assertAsOneFit(spec, clickTable(rows.slice(0, 2)), 4)).shares, [1, 1, 0, 0]);
  const numbered = { features: [vocabulary('note'), ...statisticsOf('id')] };
  await assertAsOneFit(numbered, numberedSource('custom', [9, 0, 20]), 3);
});

test('any spec merges into one fit', () =>
  checkProperty(12, featureScenarios({}), async ({ spec: any, types, training }) => {
    await assertAsOneFit(any, tableOf(types, training), 3);
  }));

test('statistics agree where shards differ in scale, and in whether they pass 65,536 distinct values', async () => {
  const random = seededRandom(3);
  const draws = [() => (random() - 0.5) * 1e9, () => Math.floor(random() * 9), () => random() * 1e-9];
  const x = Float64Array.from({ length: 210_000 }, (_, row) =>
    row % 97 === 0 ? Number.NaN : draws[Math.floor(row / 70_000)](),
  );
  await assertAsOneFit({ features: statisticsOf('x') }, tableFromArrays({ x }), 3);
});

test('statistics agree where a shard has only missing values or zeros of one sign', async () => {
  const x = Float64Array.of(Number.NaN, Number.NaN, -0, -0, 0, 0, 4, 5);
  await assertAsOneFit({ features: statisticsOf('x') }, tableFromArrays({ x }), 4);
});

test('skipped rows are counted by their shard, and left out', async () => {
  const numbered = { features: [...numberedSpec.features, vocabulary('note'), ...statisticsOf('id')] };
  await warningsOf(async () => {
    const source = numberedSource('text', [12], [0, 1, 2, 3, 11]);
    const { results } = await assertAsOneFit(numbered, source, 3, { onBadRow: 'skip' });
    assert.equal(results.map(Object.values), [
      [0, 4],
      [4, 0],
      [3, 1],
    ]);
  });
});

test('the parts hold the given vocabularies, and can be moved, renamed and given in any order', async () => {
  const file = scratchFile('tags.txt', 't2\nt1\n');
  const given = { features: [vocabulary('tags', { file }), vocabulary('url'), vocabulary('user', { values: ['a'] })] };
  const source = scratchFile('log.csv', clickText(rows));
  const expected = await fit(given, source, CPU);
  const { paths } = await fitParts(given, source, 3);
  for (const path of [file, source]) rmSync(path);
  const folder = scratchFolder();
  const moved = ['c', 'b', 'a'].map((name) => join(folder, name));
  for (const [at, path] of paths.entries()) renameSync(path, moved[at]);
  for (const parts of [folder, `${folder}/`, join(folder, '*'), moved, [join(folder, '[ab]'), `${moved[0]}/`]])
    await assertSameEncoder(await merge(parts, CPU), expected, String(parts));
});

test('each shard may have its own copy of the files', async () => {
  const copy = scratchFolder();
  cpSync(textFolder, copy, { recursive: true });
  const [own, other] = [await fitParts(spec, textFolder, 2), await fitParts(spec, copy, 2, { threads: 1 })];
  await assertSameEncoder(await merge([own.paths[0], other.paths[1]], CPU), await fit(spec, textFolder, CPU));
});

test('every sampler, and edges, merge into one fit', async () => {
  for (const sampled of Object.values(sampledSpecs)) await assertAsOneFit(sampled, sampledClicks, 2);
});

test('popularity and joined features merge into one fit, and draw alike', async () => {
  const items = arrowOf({ item: ['a', 'b', 'c', 'd'], brand: ['x', 'y', 'y', 'z'], price: [1, 2, 3, 10] });
  const features = [
    vocabulary('item', { minCount: 3 }),
    vocabulary('brand', { minCount: 9 }, { maskable: true, fill: 'none' }),
    ...statisticsOf('price'),
  ];
  const sampled = negativeSpec(
    { items, count: 9, features: features.map(({ name }) => name), weight: { countPower: 0.75 } },
    { features, mask: { probability: 0.2 } },
  );
  const item = [...'ddadbdd'];
  for (const source of [arrowOf({ item }), arrowOf({ item, brand: [...'zzqzyzz'], price: [1, 2, 3, 4, 5, 6, 7] })]) {
    const { merged } = await assertAsOneFit(sampled, source, 3);
    const one = await fit(sampled, source, CPU);
    assertSampled(merged.encodeSync({ item: 'a' }, TRAIN), one.encodeSync({ item: 'a' }, TRAIN));
  }
});

test('a counts file lists each key of its shard once, whatever minCount says', async () => {
  const { paths } = await fitParts({ features: [vocabulary('x', { minCount: 2 })] }, arrowOf({ x: [...'abacab'] }), 2);
  const counts = tableFromIPC(readFileSync(join(paths[0], 'counts-0.arrow'))).toArray();
  assert.equal(counts.map(({ key, count }) => `${Buffer.from(key)} ${count}`).sort(), ['a 2', 'b 1']);
});

const sound = await fitParts(spec, textFolder, 3);
const assertIncompatible = (parts, expected) =>
  assertRefused(() => merge(parts, CPU), { code: 'INCOMPATIBLE', ...expected });

function copyOf(path) {
  const copy = scratchPath('copy');
  cpSync(path, copy, { recursive: true });
  return copy;
}

test('missing and repeated shards are named', async () => {
  await assertIncompatible(sound.paths.toSpliced(1, 1), { words: ['shard 1 is missing'] });
  await assertIncompatible(sound.paths[1], { words: ['shards 0, 2 are missing'] });
  const copy = copyOf(sound.paths[2]);
  await assertIncompatible([sound.folder, copy], { file: copy, words: ['shard 2 is repeated', sound.paths[2]] });
  await assertIncompatible([...sound.paths, sound.paths[0]], { words: ['shard 0 is repeated'] });
});

test('a part of another fit is named', async () => {
  const renamed = copyOf(textFolder);
  renameSync(join(renamed, 'day-3'), join(renamed, 'day-4'));
  for (const [word, otherSpec, source, count, options] of [
    ['spec', clickSpec, textFolder, 3],
    ['of 4 shards', spec, textFolder, 4],
    ['source', spec, folderOf((day) => clickText(day.slice(1))), 3],
    ['source', spec, renamed, 3],
    ['how it was read', spec, textFolder, 3, { input: { missing: ['none'] } }],
    ['how it was read', spec, textFolder, 3, { onBadRow: 'skip' }],
  ]) {
    const out = scratchPath('stray');
    await fitShard(otherSpec, source, { ...options, shard: { index: 2, count }, out });
    await assertIncompatible(sound.paths.with(2, out), { file: out, words: [word, sound.paths[0]] });
  }
});

test('a damaged or newer part is named', async () => {
  const edit = (change) => (file) => writeFileSync(file, change(readFileSync(file)));
  const newer = (_, folder) => rewriteManifest(folder, (manifest) => manifest.version++);
  for (const [name, damage, word] of [
    ['counts-1.arrow', edit((bytes) => bytes.with(300, bytes[300] ^ 1)), 'checksum'],
    ['counts-0.arrow', edit((bytes) => bytes.subarray(0, 100)), 'checksum'],
    ['counts-2.arrow', (file) => rmSync(file), 'missing'],
    ['manifest.json', edit((bytes) => String(bytes).replace('"rows": ', '"rows": 1')), 'changed'],
    ['manifest.json', edit((bytes) => bytes.subarray(0, 100)), 'JSON'],
    ['manifest.json', newer, 'Upgrade'],
  ]) {
    const copy = copyOf(sound.paths[1]);
    damage(join(copy, name), copy);
    await assertIncompatible(sound.paths.with(1, copy), { file: join(copy, name), words: [word] });
  }
});

test('a part is no encoder, an encoder is no part, and neither is an empty folder', async () => {
  await assertRefused(() => loadEncoder(sound.paths[0]), { code: 'INCOMPATIBLE', words: ['not a Serrate encoder'] });
  await assertIncompatible(await savedFolder(await merge(sound.folder, CPU)), { words: ['not a Serrate part'] });
  for (const file of [scratchFolder(), scratchPath('absent')])
    await assertRefused(() => merge(file), { code: 'IO', file, words: ['no part'] });
  for (const parts of [[], '', undefined, [1]]) await assertRefused(() => merge(parts), { code: 'BAD_OPTION' });
});

test('shards with no rows at all are refused by the merge', async () => {
  const { folder } = await fitParts(spec, clickTable([]), 2);
  await assertRefused(() => merge(folder, CPU), { code: 'BAD_DATA', words: ['no rows'] });
});

test('a failed or aborted shard leaves nothing, or the part that was there, and can be run again', async () => {
  const folder = scratchFolder();
  const options = { shard: { index: 1, count: 2 }, out: join(folder, '1') };
  const [good, bad] = [[], [9]].map((badRows) => numberedSource('tables', [10], badRows));
  const failure = { code: 'BAD_DATA', row: 9, column: 'guard' };
  await assertRefused(() => fitShard(numberedSpec, bad, options), failure);
  const stop = new AbortController();
  const stopping = { ...options, signal: stop.signal, onProgress: () => stop.abort('enough') };
  assert.is(await errorOf(() => fitShard(spec, textFolder, stopping)), 'enough');
  assert.equal(readdirSync(folder), []);

  await fitShard(spec, textFolder, options);
  await assertRefused(() => fitShard(numberedSpec, good, options), { code: 'IO', words: ['exists already'] });
  await fitShard(numberedSpec, good, { ...options, overwrite: true });
  await assertRefused(() => fitShard(numberedSpec, bad, { ...options, overwrite: true }), failure);
  await fitShard(numberedSpec, good, { shard: { index: 0, count: 2 }, out: join(folder, '0') });
  assert.equal([readdirSync(folder), (await merge(folder, CPU)).inspect().rows], [['0', '1'], 10]);
  assert.is(await errorOf(() => merge(folder, { signal: stop.signal })), 'enough');
});

test('fitShard refuses a source that is read once, and options that it cannot honour', async () => {
  const options = { shard: { index: 0, count: 2 }, out: scratchPath('part') };
  const refuse = (source, more, word) =>
    assertRefused(() => fitShard(spec, source, { ...options, ...more }), { code: 'BAD_OPTION', words: [word] });
  await refuse(clickTable(rows).batches.values(), {}, 'read again');
  for (const [name, value] of Object.entries({
    shard: { index: 2, count: 2 },
    out: undefined,
    device: 'cpu',
    extend: {},
  }))
    await refuse(textFolder, { [name]: value }, name);
});

test.run();

import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromIPC } from 'apache-arrow';
import { createEncoder, exportTfRecord, fit, loadEncoder, merge, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { collect, denseOf, idsOf } from '../support/batch-columns.ts';
import { assertSameEncoder, fitParts, savedFolder } from '../support/fitted-parts.ts';
import { runSerrate } from '../support/processes.ts';
import { parquetColumns } from '../support/read-back.ts';
import { assertRefused } from '../support/refusals.ts';
import { arrowOf, EVAL, identity } from '../support/sampling-specs.ts';
import { contentsOf, scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const MOVIES = 'movie,title,year,genres,budget\n1,A,1990,x|y,5\n2,B,2000,y,6\n3,C,2010,z,7\n';
const RATINGS = { 'a.csv': 'user,movie,rating\n1,1,5\n2,2,3\n', 'b.csv': 'user,movie,rating\n1,9,4\n3,9,1\n' };
const movies = scratchFile('movies.csv', MOVIES);
const ratings = scratchFolder(RATINGS);

const specOver = (source, more) => ({
  joins: [{ source, on: 'movie', ...more }],
  derive: { age: '2020 - year', liked: 'rating >= 4' },
  labels: ['liked'],
  features: [
    { name: 'age', kind: 'dense', fill: 'mean' },
    { name: 'genres', kind: 'sparse', separator: '|' },
  ],
});

testEveryVariant('a saved encoder gives a request of ids the bytes of its training row', async (options) => {
  const source = scratchFile('movies.csv', MOVIES);
  const encoder = await fit(specOver(source), ratings, options);
  const [trained] = await collect(encoder.batches(ratings, EVAL));
  assert.equal(denseOf(trained, 'age'), [30, 20, 25, 25]);
  const folder = await savedFolder(encoder);
  rmSync(source);
  const served = await loadEncoder(folder, options);
  const request = [1, 2, 9, 9].map((movie) => ({ movie }));
  for (const batch of [served.encodeSync(request), await served.encode(request)])
    assertBatch(batch, { ...trained, labels: {} });
  await assertSameEncoder(served, encoder);
});

test('only the columns that are read, or listed in "keep", are saved', async () => {
  const encoder = await fit(specOver(movies, { keep: ['budget'] }), ratings);
  assert.equal(encoder.inspect().joins, [{ on: ['movie'], keys: 3, columns: ['budget', 'year', 'genres'] }]);
  const { schema } = tableFromIPC(readFileSync(join(await savedFolder(encoder), 'table-0.arrow')));
  assert.equal(schema.fields.map(String), ['movie: Utf8', 'budget: Utf8', 'year: Float64', 'genres: Utf8']);
});

test('keep refuses a joined or derived column, unless the input has one of that name', async () => {
  const encoder = await fit(specOver(movies), ratings);
  for (const column of ['year', 'age']) {
    const [options, refusal] = [{ keep: [column] }, { code: 'BAD_OPTION', column, words: ['derived or joined'] }];
    await assertRefused(() => collect(encoder.batches(ratings, options)), refusal);
    await assertRefused(() => encoder.encode([{ movie: 1 }], options), refusal);
    const { kept } = encoder.encodeSync([{ movie: 1, [column]: 7 }], options);
    assert.is(kept.getChild(column).get(0), 7);
  }
});

test('extend takes a newer table, and keeps the ids', async () => {
  const base = await fit(specOver(movies), ratings);
  const newer = arrowOf({ movie: [2, 9], year: [2001, 2019], genres: ['y', 'w|x'] });
  const extended = await fit(specOver(newer), ratings, { extend: base });
  base.close();
  const batch = extended.encodeSync([1, 2, 9].map((movie) => ({ movie })));
  assert.equal(
    [denseOf(batch, 'age'), idsOf(batch, 'genres')],
    [
      [25, 19, 1],
      [[], [2], [4, 3]],
    ],
  );
  await assertRefused(() => fit(extended.spec, ratings), { code: 'BAD_SPEC', words: ['joins[0]', 'in memory'] });
});

test('a sharded fit is the whole fit, though one shard matches no key', async () => {
  const { paths } = await fitParts(specOver(movies), ratings, 3);
  await assertSameEncoder(await merge(paths), await fit(specOver(movies), ratings));
  const other = await fitParts(specOver(scratchFile('movies.csv', 'movie,year,genres\n5,1,x\n')), ratings, 3);
  await assertRefused(() => merge(other.paths), {
    code: 'BAD_DATA',
    words: ['movies.csv', "none of the input's keys"],
  });
});

test('parts do not merge where a joined table changed between them', async () => {
  const table = scratchFile('movies.csv', MOVIES);
  const before = await fitParts(specOver(table), ratings, 2);
  writeFileSync(table, MOVIES.replace('x|y', 'w|y'));
  const after = await fitParts(specOver(table), ratings, 2);
  await assertRefused(() => merge([before.paths[0], after.paths[1]]), { code: 'INCOMPATIBLE', words: ['joins[0]'] });
});

test('a shuffled pass has every joined row, and a writer keeps joined lists', async () => {
  const source = tableOf(
    { movie: 'int32', cast: 'list<int32>' },
    [1, 2].map((movie) => ({ movie, cast: [movie] })),
  );
  const encoder = await createEncoder({ joins: [{ source, on: 'movie' }], features: [identity('cast', { fill: 0 })] });
  const batches = await collect(encoder.batches(ratings, { shuffle: true, batchSize: 3 }));
  assert.equal(idsOf(batches, 'cast').flat().sort(), [0, 0, 1, 2]);
  const path = scratchPath('rows.parquet');
  const writer = await openWriter(path);
  await writer.write(encoder.encodeSync({ movie: 2 }));
  await writer.close();
  assert.equal(parquetColumns(path), { cast: [[2]] });
});

test('an export writes what it would from the joined rows, and reads no label that is excluded', async () => {
  const whole = scratchFile('whole.csv', 'age,genres,liked\n30,x|y,1\n20,y,0\n,,1\n,,0\n');
  const { joins: _, derive: __, ...plain } = specOver(movies);
  const recordsOf = async (options) => {
    const out = scratchPath('out');
    await exportTfRecord({ ...options, out, prebatch: 1 });
    return contentsOf(join(out, 'train'));
  };
  assert.equal(
    await recordsOf({ spec: specOver(movies), train: ratings }),
    await recordsOf({ spec: plain, train: whole }),
  );
  const encoder = await fit(specOver(movies), ratings);
  assert.equal(
    await recordsOf({ encoder, train: arrowOf({ movie: [1, 2, 9, 9] }), exclude: ['liked'] }),
    await recordsOf({ spec: plain, train: whole, exclude: ['liked'] }),
  );
});

test("the command line finds a table beside the spec's file, and shows the join", () => {
  const folder = scratchFolder({ 'movies.csv': MOVIES, 'spec.json': JSON.stringify(specOver('movies.csv')) });
  const out = scratchPath('encoder');
  runSerrate(['fit', ratings, '--spec', join(folder, 'spec.json'), '--out', out]);
  assert.match(runSerrate(['inspect', out]).stdout, 'Joins 3 keys on movie, for year, genres.');
});

test.run();

import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { createEncoder, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { ipcOf, parquetOf } from '../support/columnar-files.ts';
import { withBlocks } from '../support/environment.ts';
import { featureScenarios } from '../support/feature-scenarios.ts';
import { savedFolder } from '../support/fitted-parts.ts';
import { paddedText } from '../support/large-gzip.ts';
import {
  ascending,
  badRowNumbers,
  dealings,
  FORMS,
  numberedSource,
  numberedSpec,
  orderings,
  partSizes,
  passesOver,
  passOver,
  range,
  sum,
} from '../support/numbered-sources.ts';
import { checkProperty } from '../support/properties.ts';
import { assertRefused } from '../support/refusals.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { blockSizes } from '../support/scenarios.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const encoder = await createEncoder(numberedSpec, { device: 'cpu', threads: 2 });
const idsWhere = async (source, where, options) =>
  denseOf(await collect(encoder.batches(source, { where, ...options })), 'id');
const idsOfRanks = async (source, options) => (await passesOver(encoder, source, options)).flatMap(({ ids }) => ids);
const quietly = (action) => warningsOf(action);

/** Each with its plain meaning, which is undefined for a row that it fails on. */
const CONDITIONS = [
  ['id % 3 != 1', (id) => id % 3 !== 1],
  ['id >= 15 && id < 40', (id) => id >= 15 && id < 40],
  [`note != 'n4' && note != 'n5'`, (id) => id !== 4 && id !== 5],
  ['id % 2 ? null : id / (id % 8)', (id) => (id % 2 ? false : id % 8 === 0 ? undefined : true)],
  ['false', () => false],
];

for (const form of Object.keys(FORMS)) {
  test(`${form}: ranks share the rows that pass in equal steps, and resume exactly`, () => {
    const cases = fc.tuple(
      partSizes,
      badRowNumbers,
      dealings,
      orderings,
      blockSizes,
      fc.constantFrom(...CONDITIONS),
      fc.nat(),
    );
    const check = async ([sizes, bad, dealing, ordering, , [where, passes], stop]) => {
      const source = numberedSource(form, sizes, bad);
      const options = { ...dealing, ...ordering, dropRemainder: false, where, onBadRow: 'skip', keep: ['note'] };
      const whole = await passesOver(encoder, source, options);
      const stayed = range(sum(sizes)).filter((id) => passes(id) !== false);
      const good = stayed.filter((id) => passes(id) && !bad.includes(id));
      const ids = whole.flatMap((pass) => pass.ids);
      const total = (field) => sum(whole.map(({ stats }) => stats[field]));
      assert.equal(ordering.shuffle ? ascending(ids) : ids, good);
      assert.equal(
        [total('badRows'), total('filteredRows')],
        [stayed.length - good.length, sum(sizes) - stayed.length],
      );

      const steps = Math.ceil((dealing.ranks ? stayed : good).length / whole.length / dealing.batchSize);
      const step = stop % (steps + 1);
      const rest = await passesOver(encoder, source, { ...options, resume: whole[0].states[step] });
      for (const [rank, { batches }] of whole.entries()) {
        assert.is(batches.length, steps, 'steps');
        if (good.length === stayed.length)
          assert.ok(batches.slice(0, -2).every(({ length }) => length === dealing.batchSize));
        assert.equal(rest[rank].batches, batches.slice(step), `rank ${rank} from step ${step}`);
      }
      const byThree = await idsOfRanks(source, { ...options, ranks: 3, resume: whole[0].states[step] });
      assert.equal(ascending([...whole.flatMap(({ batches }) => batches.slice(0, step).flat()), ...byThree]), good);
    };
    return quietly(() =>
      checkProperty(form === 'text' ? 25 : 7, cases, (drawn) => withBlocks(drawn[4], () => check(drawn))),
    );
  });

  test(`${form}: random() picks the same rows however they are read`, async () => {
    const source = numberedSource(form, [150, 0, 250]);
    const picked = await idsWhere(source, 'random(7) < 0.25');
    assert.ok(picked.length > 65 && picked.length < 135, `${picked.length} of 400`);
    assert.equal(ascending([...picked, ...(await idsWhere(source, 'random(7) >= 0.25'))]), range(400));
    assert.equal(ascending(await idsOfRanks(source, { where: 'random(7) < 0.25', ranks: 3, shuffle: true })), picked);
  });
}

testEveryVariant('the batches are those of a source that has only the rows that pass', (options) =>
  checkProperty(25, fc.tuple(featureScenarios({}), blockSizes), ([{ spec, types, training }, blocks]) =>
    withBlocks(blocks, async () => {
      const own = await fit(spec, tableOf(types, training), options);
      const rows = training.map((row, at) => ({ ...row, at }));
      const batchesOf = (some, where) =>
        collect(own.batches(tableOf({ at: 'int32', ...types }, some, { cuts: [9, 20] }), { where, batchSize: 7 }));
      const passing = rows.filter(({ at, y }) => at % 5 !== 1 && y !== 2);
      assertBatches(await batchesOf(rows, 'at % 5 != 1 && y != 2'), await batchesOf(passing));
    }),
  ),
);

testEveryVariant('it reads derived columns, hashes and chance, and names the row that it fails on', async (options) => {
  const spec = {
    derive: { half: 'id / 2', chance: 'random()', lot: 'hash(user)' },
    features: ['id', 'chance', 'lot'].map((name) => ({ name, kind: 'dense' })),
  };
  const own = await createEncoder(spec, options);
  const file = scratchFile(
    'rows.csv',
    `user,id,parts\n${range(3000)
      .map((id) => `u${id % 50},${id},${id === 2500 ? 0 : 1}\n`)
      .join('')}`,
  );
  await withBlocks({ bytes: 4096 }, async () => {
    const all = await collect(own.batches(file));
    const [chances, lots] = [denseOf(all, 'chance'), denseOf(all, 'lot')];
    const found = await collect(own.batches(file, { where: 'half > 100 && random() < 0.5 && hash(user) < 0.7' }));
    const expected = range(3000).filter((id) => id > 200 && chances[id] < 0.5 && lots[id] < 0.7);
    assert.equal(denseOf(found, 'id'), expected);
    assert.equal(
      denseOf(found, 'chance'),
      expected.map((id) => chances[id]),
    );
    await assertRefused(() => collect(own.batches(file, { where: 'id / parts > 5' })), {
      code: 'BAD_DATA',
      file,
      line: 2502,
      words: [/in "where", it divides by 0/],
    });
  });
});

test('an error names its own column, whether the condition or a feature reads it', async () => {
  const rows = [
    { day: '1', id: 0, guard: 'word' },
    { day: '2', id: 1, guard: 'word' },
    { day: 'late', id: 2, guard: '1' },
  ];
  const table = tableOf({ day: 'utf8', id: 'int32', guard: 'utf8' }, rows);
  const files = {
    'rows.csv': 'day,id,guard\n1,0,word\n2,1,word\nlate,2,1\n',
    'rows.jsonl': rows.map((row) => JSON.stringify(row)).join('\n'),
    'rows.parquet': parquetOf(table),
  };
  for (const source of [table, ...Object.entries(files).map(([name, bytes]) => scratchFile(name, bytes))]) {
    await assertRefused(() => idsWhere(source, 'day > 1'), { code: 'BAD_DATA', column: 'guard', words: ['"word"'] });
    await assertRefused(() => idsWhere(source, 'day > 2'), { code: 'BAD_DATA', column: 'day', words: ['"late"'] });
    assert.equal(await idsWhere(source, `day == 'late'`), [2]);
  }
});

test('a row that cannot be made out is bad, unless that does not decide whether it passes', async () => {
  const folder = scratchFolder({
    'day=1/rows.csv': 'id,guard\n0,1\n1,1,1\n',
    'day=2/rows.jsonl': '{"id":2,"guard":1}\n{"id":3,"guard":[1,[2]]}\n{"id":4,\n{"id":5,"guard":1}\n',
  });
  for (const [where, ids, badRows, filteredRows] of [
    ['id != 3', [0, 2, 5], 2, 1],
    ['id != 2', [0, 5], 3, 1],
    ['day == 1', [0], 1, 4],
    ['day == 2', [2, 5], 2, 2],
  ]) {
    for (const ranks of [undefined, 2]) {
      await quietly(async () => {
        const passes = await passesOver(encoder, folder, { where, ranks, onBadRow: 'skip' });
        const totals = ['badRows', 'filteredRows'].map((field) => sum(passes.map(({ stats }) => stats[field])));
        assert.equal([passes.flatMap((pass) => pass.ids), ...totals], [ids, badRows, filteredRows], where);
      });
    }
  }
});

test('it filters a source that can be read only once, and the blocks of a gzip file', async () => {
  const stream = FORMS.tables([range(3000).map((id) => ({ id, guard: '1', note: 'n' }))])[0].batches.values();
  assert.equal(ascending(await idsWhere(stream, 'id >= 2990', { mode: 'train', keep: ['note'] })), range(3000, 2990));
  const packed = scratchFile('rows.csv.gz', gzipSync(paddedText(3500), { level: 1 }));
  const expected = range(3500).filter((id) => id % 7 === 0);
  for (const options of [{ ranks: 3, shuffle: true }, { ranks: 2 }, {}])
    assert.equal(ascending(await idsOfRanks(packed, { where: 'id % 7 == 0', ...options })), expected);
});

test('a mistake is pointed at before any row is read', async () => {
  const file = scratchFile('rows.csv', 'id,guard,kind\n0,word,a\n');
  for (const [where, words] of [
    ['id >> 2', ['at character 4']],
    ['id = 2', ['at character 4', 'Write ==']],
    ['', ['it is empty']],
    [`'a'`, ['neither true nor false']],
  ])
    await assertRefused(() => encoder.batches(file, { where }), {
      code: 'BAD_OPTION',
      words: ['options.where', ...words],
    });
  for (const source of [file, scratchFile('rows.jsonl', '{"id":0,"guard":"word","kind":"a"}\n')])
    await assertRefused(() => idsWhere(source, `id < 5 && knd == 'a'`), {
      code: 'BAD_OPTION',
      words: ['at character 11', 'Did you mean "kind"'],
    });
  await assertRefused(() => idsWhere(file, `split(kind, '|') == 'a'`), {
    code: 'BAD_DATA',
    column: 'kind',
    words: ['one answer a row'],
  });
});

test('a state refuses another condition, or the same over other derived columns', async () => {
  const source = numberedSource('text', [10]);
  const over = (even) => createEncoder({ ...numberedSpec, derive: { even } }, { device: 'cpu' });
  const [own, other] = [await over('id % 2 == 0'), await over('id % 2 == 1')];
  const stateOf = async (where) => (await passOver(own, source, { where, batchSize: 2 })).states[1];
  const [filtered, plain] = [await stateOf('even'), await stateOf(undefined)];
  assert.equal((await passOver(own, source, { where: 'even', resume: filtered })).ids, [4, 6, 8]);
  for (const [reader, where, resume, words] of [
    [own, '!even', filtered, 'another "where"'],
    [other, 'even', filtered, 'another "where"'],
    [own, undefined, filtered, 'a "where"'],
    [own, 'even', plain, 'no "where"'],
  ])
    await assertRefused(() => reader.batches(source, { where, resume }), { code: 'INCOMPATIBLE', words: [words] });
});

const countsIn = (index) =>
  JSON.parse(readFileSync(index, 'utf8')).files.flatMap(({ passing }) => (passing ? [passing] : []));

test('the index keeps the counts of each block, for each condition and way of reading', async () => {
  const table = tableOf(
    { id: 'int32', guard: 'utf8' },
    range(10).map((id) => ({ id, guard: '1' })),
    { cuts: [5] },
  );
  const index = scratchPath('index');
  const files = [
    scratchFile('rows.parquet', parquetOf(table, { groupRows: 4 })),
    scratchFile('rows.arrow', ipcOf(table, 'file')),
    numberedSource('text', [10]),
  ];
  const read = (source, options) => idsOfRanks(source, { where: 'id > 2', ranks: 2, index, ...options });
  for (const file of [...files, table]) assert.equal(await read(file), range(10, 3));
  assert.equal(countsIn(index), [[1, 4, 2], [2, 5], [7]]);
  utimesSync(index, 1000, 1000);
  for (const file of files) assert.equal(await read(file, { features: ['id'] }), range(10, 3));
  assert.is(statSync(index).mtimeMs, 1_000_000);
  assert.equal(await read(files[2], { where: 'id > 7' }), [8, 9]);
  assert.equal(await read(files[2], { input: { missing: ['4'] } }), [3, 5, 6, 7, 8, 9]);
  assert.equal(countsIn(index).slice(3), [[2], [6]]);
});

const flagsOf = (isFlagged, count = 10) =>
  tableOf(
    { id: 'int32', flag: 'utf8', spare: 'utf8' },
    range(count).map((id) => ({ id, flag: isFlagged(id) ? 'yes' : 'no', spare: 'x' })),
  );
const joining = (source, more) => ({ ...numberedSpec, joins: [{ source, on: 'id', keep: ['flag'], ...more }] });

testEveryVariant('it reads joined columns, and an unmatched row has them missing', async (options) => {
  const source = numberedSource('Parquet', [12]);
  const own = await createEncoder(joining(flagsOf((id) => id % 4 === 1)), options);
  assert.equal((await passOver(own, source, { where: `flag == 'yes'` })).ids, [1, 5, 9]);
  assert.equal((await passOver(own, source, { where: 'isMissing(flag)' })).ids, [10, 11]);
  await assertRefused(() => passOver(own, source, { where: `spare == 'x'` }), {
    code: 'BAD_SPEC',
    words: ['keep', '"spare"'],
  });
  const fitted = await fit(
    joining(
      flagsOf((id) => id < 3),
      { keep: undefined },
    ),
    source,
    { ...options, where: `flag == 'yes'` },
  );
  assert.is(fitted.inspect().rows, 3);
  assert.equal((await passOver(fitted, source, { where: `flag == 'yes'` })).ids, [0, 1, 2]);
});

test('the index and states know a joined table by its values, even once it is saved', async () => {
  const source = numberedSource('text', [10]);
  const options = { where: `flag == 'yes'`, ranks: 2, batchSize: 1, index: scratchPath('index') };
  const [own, other] = await Promise.all([4, 6].map((count) => createEncoder(joining(flagsOf((id) => id < count)))));
  const loaded = await loadEncoder(await savedFolder(own));
  const idsOf = async (reader, resume) =>
    (await passesOver(reader, source, { ...options, resume })).flatMap(({ ids }) => ids);
  const resume = (await passesOver(own, source, options))[0].states[1];
  assert.equal([await idsOf(loaded, resume), await idsOf(other)], [[1, 3], range(6)]);
  assert.equal(countsIn(options.index), [[4], [6]]);
  await assertRefused(() => idsOf(other, resume), { code: 'INCOMPATIBLE', words: ['another "where"'] });
});

test('counts that a hidden change has made stale are an error, and are then taken again', async () => {
  const [file, index] = [scratchPath('rows.csv'), scratchPath('index')];
  const write = (lastId) => {
    writeFileSync(
      file,
      `id,guard,pad\n${range(1000)
        .map((id) => `${id},${id <= lastId ? 1 : 0},${'x'.repeat(200)}\n`)
        .join('')}`,
    );
    utimesSync(file, 1000, 1000);
  };
  const read = () => idsOfRanks(file, { where: 'guard', ranks: 2, index });
  write(70);
  assert.equal(await read(), range(71));
  write(75);
  await assertRefused(read, { code: 'INCOMPATIBLE', file, words: ['has changed'] });
  assert.equal(await read(), range(76));
});

test.run();

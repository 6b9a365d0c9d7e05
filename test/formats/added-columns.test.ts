// The columns of `key=value` folders, and those that only some files have.
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readTable } from '../../dist/jobs/table/read-table.js';
import { dataOf, recordBatchOf, tableOf } from '../support/arrow-tables.ts';
import { collect, denseOf, idsOf } from '../support/batch-columns.ts';
import { ipcOf, keptOf, parquetOf } from '../support/columnar-files.ts';
import { columnsOf } from '../support/raw-tables.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFolder } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const TYPES = { id: 'int32', click: 'int32', price: 'float64', day: 'utf8' };
const typed = (rows) => tableOf(Object.fromEntries(Object.keys(rows[0]).map((name) => [name, TYPES[name]])), rows);
const csvOf = (rows) => `${[Object.keys(rows[0]), ...rows.map(Object.values)].join('\n')}\n`;
const FORMATS = {
  csv: csvOf,
  'csv.gz': (rows) => gzipSync(csvOf(rows)),
  jsonl: (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join(''),
  arrow: (rows) => ipcOf(typed(rows), 'file'),
  parquet: (rows) => parquetOf(typed(rows)),
};
const isText = (ending) => !['arrow', 'parquet'].includes(ending);

/** `files` is a path without its ending → rows. */
async function folderOf(ending, files) {
  const contents = {};
  for (const [path, rows] of Object.entries(files)) contents[`${path}.${ending}`] = await FORMATS[ending](rows);
  return scratchFolder(contents);
}

const ID = { name: 'id', kind: 'sparse', ids: { method: 'identity' } };
const MISSING = { input: { absentColumns: 'missing' } };
const keysOf = (encoder, batches, name) => idsOf(batches, name).map((ids) => encoder.decode(name, ids).join());

const HIVE = {
  'day=d1/hour=1/part': [{ id: 1 }, { id: 2 }],
  'day=d2%2F%C3%A9 100%/hour=2.5/part': [{ id: 3 }],
  'day=h/day=inner/hour=__HIVE_DEFAULT_PARTITION__/part': [{ id: 4 }],
  'day=x=y/hour=/part': [{ id: 5 }],
};
const DAYS = ['d1', 'd1', 'd2/é 100%', 'inner', 'x=y'];
const HIVE_SPEC = { features: [{ name: 'Day', kind: 'sparse' }, ID, { name: 'hour', kind: 'dense', fill: -1 }] };

const GROWING = {
  a: [
    { id: 1, click: 1 },
    { id: 2, click: 0 },
  ],
  b: [{ price: 2.5, id: 3, click: 1, day: 'x' }],
};
const GROWING_SPEC = {
  labels: ['click'],
  features: [{ name: 'price', kind: 'dense', fill: 'mean' }, { name: 'day', kind: 'sparse', sequence: {} }, ID],
};

for (const ending of Object.keys(FORMATS)) {
  testEveryVariant(`folders are columns of the ${ending} files below them`, async (options) => {
    const folder = await folderOf(ending, HIVE);
    const encoder = await fit(HIVE_SPEC, folder, options);
    const batches = await collect(encoder.batches(folder, { keep: 'all' }));
    assert.equal([keysOf(encoder, batches, 'Day'), keptOf(batches, 'day')], [DAYS, DAYS]);
    assert.equal(denseOf(batches, 'hour'), [1, 1, 2.5, -1, -1]);
    const none = isText(ending) ? '' : null;
    assert.equal(keptOf(batches, 'hour'), ['1', '1', '2.5', none, none]);
    assert.equal(keptOf(batches, 'id').map(Number), idsOf(batches, 'id').flat());
    const alone = await collect(
      encoder.batches(join(folder, `day=d1/hour=1/part.${ending}`), { features: ['Day'], keep: ['hour'] }),
    );
    assert.equal(
      [keysOf(encoder, alone, 'Day'), keptOf(alone, 'hour')],
      [
        ['d1', 'd1'],
        ['1', '1'],
      ],
    );
  });

  test(`a folder's value stays with its ${ending} rows through shards, shuffles and resumes`, async () => {
    const folder = await folderOf(ending, HIVE);
    const encoder = await fit(HIVE_SPEC, folder);
    const days = [];
    for (const index of [0, 1]) {
      const settings = { mode: 'train', batchSize: 2, seed: 3, shard: { index, count: 2 } };
      const loader = encoder.batches(folder, settings);
      const batches = [];
      for await (const batch of loader) if (batches.push(batch)) break;
      batches.push(...(await collect(encoder.batches(folder, { ...settings, resume: loader.state() }))));
      for (const [row, [id]] of idsOf(batches, 'id').entries()) days[id - 1] = keysOf(encoder, batches, 'Day')[row];
    }
    assert.equal(days, DAYS);
  });

  test(`a ${ending} file's own column comes before its folder's`, async () => {
    const folder = await folderOf(ending, { 'day=1/a': [{ id: 1, day: 'own' }], 'day=2/a': [{ id: 2 }] });
    const encoder = await fit({ features: [{ name: 'day', kind: 'sparse' }] }, folder);
    const batches = await collect(encoder.batches(folder, { keep: ['day'] }));
    assert.equal(
      [keysOf(encoder, batches, 'day'), keptOf(batches, 'day')],
      [
        ['own', '2'],
        ['own', '2'],
      ],
    );
  });

  testEveryVariant(
    `a column that older ${ending} files lack is missing there, where that is asked for`,
    async (options) => {
      const folder = await folderOf(ending, GROWING);
      const refusal = {
        code: 'BAD_DATA',
        file: join(folder, `a.${ending}`),
        column: 'price',
        words: ['absentColumns'],
      };
      await assertRefused(() => fit(GROWING_SPEC, folder, options), refusal);
      const encoder = await fit({ ...GROWING_SPEC, ...MISSING }, folder, options);
      const batches = await collect(encoder.batches(folder, { keep: 'all' }));
      assert.equal(
        [denseOf(batches, 'price'), keysOf(encoder, batches, 'day')],
        [
          [2.5, 2.5, 2.5],
          ['', '', 'x'],
        ],
      );
      assert.equal(keptOf(batches, 'price'), isText(ending) ? ['', '', '2.5'] : [null, null, 2.5]);
      assert.equal(keptOf(batches, 'id').map(Number), [1, 2, 3]);
    },
  );

  test(`a table is filled from ${ending} files with folders and absent columns`, async () => {
    const source = await folderOf(ending, { 'shop=a/0': GROWING.a, 'shop=b/0': GROWING.b });
    const table = await readTable(
      { source, ...MISSING },
      { columns: ['shop', 'price', 'id'], form: { kind: 'items', id: 'id' } },
    );
    const { shop, price, id } = await columnsOf(table);
    assert.equal(
      [shop, price.map((cell) => (cell ? Number(cell) : null)), id.map(Number)],
      [
        ['a', 'a', 'b'],
        [null, null, 2.5],
        [1, 2, 3],
      ],
    );
  });
}

// JSON Lines has no header, and so has its own rule for absent keys.
for (const ending of ['csv', 'arrow', 'parquet']) {
  test(`a column that no ${ending} file has, a label, and a file of other data are still errors`, async () => {
    const folder = await folderOf(ending, GROWING);
    const typo = { ...MISSING, features: [ID, { name: 'ids', kind: 'sparse' }] };
    await assertRefused(() => fit(typo, folder), { code: 'BAD_DATA', column: 'ids', words: ['"id"'] });
    const encoder = await createEncoder({ ...MISSING, labels: ['price'], features: [ID] });
    const unlabelled = { code: 'BAD_DATA', column: 'price', words: ['predict'] };
    await assertRefused(() => collect(encoder.batches(folder, { onBadRow: 'skip' })), unlabelled);
    assert.is(keptOf(await collect(encoder.batches(folder, { mode: 'predict', keep: ['price'] })), 'price').length, 3);
    const mixed = await folderOf(ending, { a: [{ id: 1 }], b: [{ price: 1 }] });
    await assertRefused(() => fit({ ...MISSING, features: [ID] }, mixed), { code: 'BAD_DATA', column: 'id' });
  });
}

test('errors name the right column, among those that were added', async () => {
  const broken = dataOf('dictionary<int8,utf8>', ['1']);
  broken.values.fill(9);
  const tables = [recordBatchOf([['id', broken]]), typed([{ price: 1, id: 1 }])];
  const spec = { ...MISSING, features: [{ name: 'price', kind: 'dense' }, ID] };
  await assertRefused(() => fit(spec, tables), { code: 'BAD_DATA', column: 'id', words: ['dictionary'] });
  const folder = await folderOf('csv', { 'price=cheap/a': [{ id: 1 }] });
  await assertRefused(() => fit(spec, folder), { code: 'BAD_DATA', column: 'price', line: 2, words: ['cheap'] });
});

test('a folder may hold the label, and `keep: "all"` takes only the folders that every file has', async () => {
  const folder = await folderOf('csv', { 'click=1/a': [{ id: 1 }], 'click=0/x=1/a': [{ id: 2 }] });
  const encoder = await createEncoder({ labels: ['click'], features: [ID] });
  const [batch] = await collect(encoder.batches(folder, { keep: 'all' }));
  assert.equal(
    [[...batch.labels.click], batch.kept.schema.names],
    [
      [0, 1],
      ['id', 'click'],
    ],
  );
});

test.run();

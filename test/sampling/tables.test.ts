import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { denseOf, idsOf } from '../support/batch-columns.ts';
import { ipcOf, parquetOf } from '../support/columnar-files.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { torchEdges } from '../support/trees.ts';

const ITEMS = [
  { item: 30, category: 'shoes', price: 9.5, w: 2.5 },
  { item: 31, category: 'hats', price: 4.25, w: 7.5 },
];
const TYPES = { item: 'int32', category: 'utf8', price: 'float32', w: 'float64' };
const CSV = 'item,category,price,w\n30,shoes,9.5,2.5\n31,hats,4.25,7.5\n';
const TORCH = 'id:int64\tweight:float\tattrs:string\n30\t2.5\t30:shoes:9.5\n31\t7.5\t31:hats:4.25\n';
const DECIMAL_COMMA = CSV.replaceAll(',', ';').replaceAll('.', ',');
const clicks = tableOf({ user: 'int32', item: 'int32' }, [{ user: 1, item: 31 }]);

function fitWith(items, more = {}) {
  const features = [
    { name: 'item', kind: 'sparse' },
    { name: 'category', kind: 'sparse' },
    { name: 'price', kind: 'dense' },
  ];
  const sampler = {
    type: 'negative',
    items,
    id: 'item',
    features: ['item', 'category', 'price'],
    count: 1,
    weight: 'w',
    exclude: 'batch',
    ...more,
  };
  return fit({ features, sampler }, clicks);
}

/** The click's own item, joined from the table, and then the only other. */
async function assertItems(encoder) {
  const { items, itemProbabilities } = await encoder.encode(clicks, { mode: 'eval' });
  const keysOf = (name) => encoder.decode(name, idsOf(items, name).flat());
  assert.equal(
    [keysOf('item'), keysOf('category'), denseOf(items, 'price')],
    [
      ['31', '30'],
      ['hats', 'shoes'],
      [4.25, 9.5],
    ],
  );
  assert.equal([...itemProbabilities], [0.75, 1]);
}

const FORMS = {
  CSV: () => scratchFile('items.csv', CSV),
  gzip: () => scratchFile('items.csv.gz', gzipSync(CSV)),
  Parquet: () => scratchFile('items.parquet', parquetOf(tableOf(TYPES, ITEMS), { groupRows: 1 })),
  'Arrow IPC': () => scratchFile('items.arrow', ipcOf(tableOf(TYPES, ITEMS), 'file')),
  'sliced dictionaries': () => tableOf({ ...TYPES, category: 'dictionary<int8,utf8>' }, ITEMS, { cuts: [1], lead: 2 }),
  'an iterator': () => tableOf(TYPES, ITEMS, { cuts: [1] }).batches.values(),
  'files of two formats': () =>
    scratchFolder({ 'a.csv': CSV.replace(/31.*\n/, ''), 'b.parquet': parquetOf(tableOf(TYPES, ITEMS.slice(1))) }),
  'other names': () => ({ source: scratchFile('items.csv', CSV.replace('item', 'sku')), rename: { sku: 'item' } }),
  'no header': () => ({
    source: scratchFile('items.csv', CSV.replace(/.*\n/, '')),
    input: { columns: Object.keys(TYPES) },
  }),
  'decimal commas': () => scratchFile('items.csv', DECIMAL_COMMA),
};

for (const [form, make] of Object.entries(FORMS)) {
  test(`items come from ${form}`, async () => assertItems(await fitWith(make())));
}

test("items and their weights come from TorchEasyRec's form", async () => {
  const items = { source: scratchFile('items.txt', TORCH), attributes: ['item', 'category', 'price'] };
  await assertItems(await fitWith(items, { weight: undefined }));
});

test("hard negatives come from TorchEasyRec's edges, by their weights", async () => {
  const edges = scratchFile('edges.txt', `${torchEdges('1>31 2>31')}1\t30\t2.0\n`);
  const encoder = await fitWith(FORMS.CSV(), { count: 0, user: 'user', hard: { edges, count: 2 } });
  assert.equal(denseOf((await encoder.encode(clicks, { mode: 'eval' })).items, 'price'), [4.25, 9.5, 4.25]);
});

test('a bad cell is placed in its own file', async () => {
  const folder = scratchFolder({ 'a.csv': CSV, 'b.csv': 'item,category,price,w\n32,x,1,1\n33,x,cheap,1\n' });
  await assertRefused(() => fitWith(folder), {
    code: 'BAD_DATA',
    file: join(folder, 'b.csv'),
    line: 3,
    column: 'price',
  });
});

test('a saved encoder holds its table, and checks it', async () => {
  const source = scratchFile('items.csv', DECIMAL_COMMA);
  const folder = scratchPath('encoder');
  await (await fitWith(source)).save(folder);
  rmSync(dirname(source), { recursive: true });
  await assertItems(await loadEncoder(folder));

  const file = join(folder, 'table-0.arrow');
  writeFileSync(file, readFileSync(file, 'latin1').replace('shoes', 'boots'), 'latin1');
  await assertRefused(() => loadEncoder(folder), { code: 'INCOMPATIBLE', file, words: ['checksum'] });
  rmSync(file);
  await assertRefused(() => loadEncoder(folder), { code: 'INCOMPATIBLE', file, words: ['missing'] });
});

test.run();

import { type Table, Utf8, vectorFromArray } from 'apache-arrow';
import { buildTree } from 'serrate';
import type { Case, Trial } from '../case.ts';
import type { Input, Inputs } from '../data/input.ts';
import { int64Data, keyOf, tableFile } from '../data/tables.ts';
import { ColumnHashes, type Digest } from '../harness/digest.ts';
import { type Settings, scaled } from '../settings.ts';
import { withDelays } from './event-loop.ts';

const ITEMS = 5_000_000;
const WARM_UP_ITEMS = 1000;
const CATEGORIES = 10_000;
const BRANDS = 100_000;
const OPTIONS = { id: 'item', category: 'category', attributes: ['brand'], numeric: ['price'] };

/** In no order, with text categories, integer brands and prices in cents. */
function itemsFile(count: number, settings: Settings): Promise<Input> {
  const textData = (cells: string[]) => vectorFromArray(cells, new Utf8()).data[0];
  const columns = (rows: number[]) => ({
    item: int64Data(rows.map(keyOf)),
    category: textData(rows.map((row) => `c${keyOf(3 * row) % CATEGORIES}`)),
    brand: int64Data(rows.map((row) => keyOf(5 * row) % BRANDS)),
    price: textData(rows.map((row) => ((keyOf(7 * row) % 100_000) / 100).toFixed(2))),
  });
  return tableFile('tree-items', count, columns, settings, 'csv');
}

function digestOf({ schema, batches }: Table): Digest {
  const hashes = new ColumnHashes();
  for (const [at, { name }] of schema.fields.entries()) {
    const { values, valueOffsets } = batches[0].data.children[at];
    for (const buffer of [values, valueOffsets]) if (buffer) hashes.add(name, buffer);
  }
  return { exact: hashes.checksums(), close: {} };
}

async function treeTrial({ input, warmUp }: Inputs): Promise<Trial> {
  let tree: Table;
  const trial = withDelays({
    rows: input.rows,
    bytes: input.bytes,
    warmUp: () => buildTree(warmUp.path, OPTIONS),
    async run() {
      tree = await buildTree(input.path, OPTIONS);
      return undefined;
    },
  });
  return { ...trial, digest: async () => digestOf(tree) };
}

export const treeCase: Case<Inputs> = {
  name: 'tree',
  summary: 'a CSV file of items to a binary tree with two attributes and a mean, on every core; counts items',
  prepare: async (settings) => ({
    input: await itemsFile(Math.max(scaled(ITEMS, settings), 2), settings),
    warmUp: await itemsFile(WARM_UP_ITEMS, settings),
  }),
  entrants: [{ name: 'serrate', setUp: treeTrial }],
  targets: [],
};

// Clicks, and a weighted table of their items. `peers/negatives_numpy.py` checks the same rules.

import type { Features, Spec } from 'serrate';
import { listsOf, numbersData } from '../../lib/arrow/lists.ts';
import { fittedEncoder } from '../data/fitted-encoder.ts';
import { seededRandom } from '../data/random.ts';
import { type Columns, int64Data, keyOf, tableFile } from '../data/tables.ts';
import { Zipf } from '../data/zipf.ts';
import type { Settings } from '../settings.ts';
import { type Check, ensure } from './trial.ts';
import { type SamplingWorkload, WARM_UP_BATCHES } from './workload.ts';

export const BATCH_SIZE = 8192;
export const NEGATIVES = 4096;
/** Gives the standard run ten million. */
const ITEMS_PER_ROW = 2.5;
const USERS = 100_000;
/** Word2vec's damping of popularity. */
const WEIGHT_POWER = 0.75;
/** A prime above any count of items: its multiples visit each rank once, so the table is not sorted by weight. */
const RANK_STRIDE = 179_424_673;

/** An item's features follow from its key, so that a batch can be checked without the table. */
const categoryOf = (key: number): number => key % 10_007;
const priceOf = (key: number): number => key % 1009;
const tagsOf = (key: number): number[] => [0, 1, 2, 3, 4].slice(key % 5).map((tag) => (key + tag) % 997);

function specOf(items: string): Spec {
  const features = ['item', 'category', 'tags', 'price'];
  return {
    labels: ['click'],
    features: ['user', ...features].map((name) => ({ name, kind: name === 'price' ? 'dense' : 'sparse' })),
    sampler: { type: 'negative', items, id: 'item', features, count: NEGATIVES, weight: 'weight', exclude: 'batch' },
  };
}

function items(count: number): Columns {
  return (rows) => {
    const ranks = rows.map((row) => 1 + ((row * RANK_STRIDE) % count));
    const keys = ranks.map(keyOf);
    const tags = keys.map(tagsOf);
    return {
      item: int64Data(keys),
      weight: numbersData(new Float32Array(ranks.map((rank) => rank ** -WEIGHT_POWER))),
      category: int64Data(keys.map(categoryOf)),
      tags: listsOf(
        int64Data(([] as number[]).concat(...tags)),
        tags.map(({ length }) => length),
      ),
      price: numbersData(new Float32Array(keys.map(priceOf))),
    };
  };
}

function clicks(itemCount: number, seed: number): Columns {
  const random = seededRandom(seed);
  const [users, ranks] = [new Zipf(USERS), new Zipf(itemCount)];
  return (rows) => ({
    click: numbersData(Float32Array.from(rows, () => Number(random() < 0.5))),
    user: int64Data(rows.map(() => keyOf(users.draw(random)))),
    item: int64Data(rows.map(() => keyOf(ranks.draw(random)))),
  });
}

export async function negativesWorkload(settings: Settings): Promise<SamplingWorkload> {
  const count = Math.ceil(settings.rows * ITEMS_PER_ROW);
  const table = await tableFile('negatives-items', count, items(count), settings);
  const clickFile = (rows: number) => tableFile('negatives-clicks', rows, clicks(count, settings.seed), settings);
  const input = await clickFile(settings.rows);
  return {
    input,
    warmUp: await clickFile(Math.min(input.rows, WARM_UP_BATCHES * BATCH_SIZE)),
    table: table.path,
    encoder: await fittedEncoder('negatives', specOf(table.path), input.path, settings),
    batchSize: BATCH_SIZE,
    negatives: NEGATIVES,
    outputRows: input.rows + Math.ceil(input.rows / BATCH_SIZE) * NEGATIVES,
  };
}

export const checkNegatives: Check = (batch, decode) => {
  const group = batch.items as Features;
  const [{ keys }, categories, tags] = ['item', 'category', 'tags'].map((name) => decode(group, name));
  const ownTags = keys.map(tagsOf);
  const pairs: [ArrayLike<number>, number[]][] = [
    [categories.keys, keys.map(categoryOf)],
    [group.dense.values, keys.map(priceOf)],
    [tags.keys, ownTags.flat()],
    [tags.lengths, ownTags.map(({ length }) => length)],
  ];
  for (const [found, own] of pairs) ensure(Array.from(found).join() === own.join(), 'an item has its own features');
  const clicked = new Set(keys.slice(0, batch.rows));
  ensure(!keys.slice(batch.rows).some((key) => clicked.has(key)), 'no negative is an item of the batch');
  return {
    click: batch.labels.click as Float32Array,
    user: decode(batch, 'user').keys,
    'input items': keys.slice(0, batch.rows),
    'item rows and probabilities': [group.rows, batch.itemProbabilities?.length ?? 0],
  };
};

// Clicks with a history, and a binary tree over their items. `peers/tdm_numpy.py` checks the same rules.

import type { Spec } from 'serrate';
import { listsOf, numbersData } from '../../lib/arrow/lists.ts';
import { fittedEncoder } from '../data/fitted-encoder.ts';
import { seededRandom } from '../data/random.ts';
import { type Columns, int64Data, keyOf, tableFile } from '../data/tables.ts';
import { Zipf } from '../data/zipf.ts';
import type { Settings } from '../settings.ts';
import { type Check, ensure } from './trial.ts';
import { type SamplingWorkload, WARM_UP_BATCHES } from './workload.ts';

export const BATCH_SIZE = 256;
export const NEGATIVES_PER_LEVEL = 6;
export const STEPS = 50;
/** This many of `--rows` make one item, which gives the standard run a million. */
const ITEMS_DIVISOR = 4;
/** This many of `--rows` make one click, which becomes 140 rows: a few seconds for the peer. */
const CLICKS_DIVISOR = 32;
const USERS = 100_000;
const CATEGORIES = 10_000;
/** A node's key tells its level and its category, so that a batch can be checked without the tree. */
const LEVEL_UNIT = 2 ** 32;

const nodeKey = (level: number, place: number): number => level * LEVEL_UNIT + keyOf(place);
const levelOf = (key: number): number => Math.floor(key / LEVEL_UNIT);

function specOf(tree: string): Spec {
  return {
    labels: ['click'],
    features: [
      { name: 'user', kind: 'sparse' },
      { name: 'history', kind: 'sparse', sequence: {}, ids: { method: 'vocabulary', shareWith: 'item' } },
      { name: 'item', kind: 'sparse' },
      { name: 'category', kind: 'sparse' },
    ],
    sampler: { type: 'tdm', tree, id: 'item', features: ['item', 'category'], negativesPerLevel: NEGATIVES_PER_LEVEL },
  };
}

/** Level by level from the root. `starts` has the first row of each level. */
function nodes(starts: number[]): Columns {
  return (rows) => {
    const places = rows.map((row) => {
      const level = starts.findLastIndex((start) => start <= row);
      return { level, place: row - starts[level] };
    });
    const keys = places.map(({ level, place }) => nodeKey(level, place));
    return {
      item: int64Data(keys),
      tree_parent: int64Data(places.map(({ level, place }) => (level === 0 ? null : nodeKey(level - 1, place >> 1)))),
      category: int64Data(keys.map((key) => key % CATEGORIES)),
    };
  };
}

function clicks(items: number, depth: number, seed: number): Columns {
  const random = seededRandom(seed);
  const [users, ranks] = [new Zipf(USERS), new Zipf(items)];
  // Popular items lie all over the tree.
  const drawItem = (): number => nodeKey(depth, keyOf(ranks.draw(random)) % items);
  return (rows) => ({
    click: numbersData(Float32Array.from(rows, () => Number(random() < 0.5))),
    user: int64Data(rows.map(() => keyOf(users.draw(random)))),
    history: listsOf(
      int64Data(Array.from({ length: rows.length * STEPS }, drawItem)),
      rows.map(() => STEPS),
    ),
    item: int64Data(rows.map(drawItem)),
  });
}

export async function tdmWorkload(settings: Settings): Promise<SamplingWorkload> {
  const items = Math.max(2, Math.ceil(settings.rows / ITEMS_DIVISOR));
  const depth = Math.ceil(Math.log2(items));
  const starts = [0];
  for (let level = 0; level <= depth; level++) starts.push(starts[level] + Math.ceil(items / 2 ** (depth - level)));
  const tree = await tableFile('tdm-tree', starts[depth + 1], nodes(starts), settings);

  const clickFile = (rows: number) => tableFile('tdm-clicks', rows, clicks(items, depth, settings.seed), settings);
  const input = await clickFile(Math.ceil(settings.rows / CLICKS_DIVISOR));
  return {
    input,
    warmUp: await clickFile(Math.min(input.rows, WARM_UP_BATCHES * BATCH_SIZE)),
    table: tree.path,
    encoder: await fittedEncoder('tdm', specOf(tree.path), input.path, settings),
    batchSize: BATCH_SIZE,
    negatives: NEGATIVES_PER_LEVEL,
    outputRows: input.rows * depth * (1 + NEGATIVES_PER_LEVEL),
  };
}

export const checkTdm: Check = (batch, decode, { negatives }) => {
  const [user, history, { keys: items }, { keys: categories }] = ['user', 'history', 'item', 'category'].map((name) =>
    decode(batch, name),
  );
  ensure(
    items.every((key, row) => categories[row] === key % CATEGORIES),
    'a node has its own category',
  );
  const depth = levelOf(items[0]);
  const inputRows = batch.rows / (depth * (1 + negatives));
  const distinctNegatives = Array.from({ length: inputRows * depth }, (_, at) => {
    const [row, step] = [Math.floor(at / depth), at % depth];
    const own = step === depth - 1 ? items[row] : items[inputRows + row * (depth - 1) + step];
    const first = inputRows * depth + at * negatives;
    const drawn = new Set(items.slice(first, first + negatives));
    ensure(!drawn.has(own), "no negative is on its row's path");
    return drawn.size;
  });
  return {
    click: batch.labels.click as Float32Array,
    user: user.keys,
    history: history.keys,
    'history lengths': history.lengths,
    'items and positives': items.slice(0, inputRows * depth),
    levels: items.map(levelOf),
    'distinct negatives': distinctNegatives,
  };
};

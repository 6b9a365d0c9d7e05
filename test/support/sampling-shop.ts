// A shop whose users and items each have a feature of every shape. No feature needs fitting, so an encoder with no
// sampler can encode rows that a test has expanded itself.
import { createEncoder } from 'serrate';
import { tableOf } from './arrow-tables.ts';
import { seededRandom } from './click-log.ts';
import { edgesSpec, identity, numbersFrom } from './sampling-specs.ts';
import { fullTree, levelsOf } from './sampling-trees.ts';

const ids = { method: 'hash', buckets: 1_000_003 };
const SHAPES = {
  price: { kind: 'dense', fill: 3, normalize: { method: 'zscore', mean: 2, std: 4 } },
  shape: { kind: 'dense', width: 3, separator: '|', fill: [7, 8, 9] },
  brand: { kind: 'sparse', fill: 'none', ids },
  tags: { kind: 'sparse', separator: '|', ids },
  likes: { kind: 'sparse', separator: '|', weighted: true, fill: 'nothing', ids },
  views: { kind: 'sparse', sequence: { maxLength: 4 }, ids },
  carts: { kind: 'sparse', separator: '|', sequence: {}, fill: 'empty', ids },
  trend: { kind: 'dense', width: 2, separator: '|', sequence: {} },
  age: { kind: 'sparse', fill: 50, ids: { method: 'buckets', boundaries: [20, 40, 60] } },
  /** Never missing, so that -1 shows a mask. */
  probe: { kind: 'dense', fill: -1 },
};

const random = seededRandom(5);
const below = (limit) => Math.floor(random() * limit);
const several = (most, joint, make) => Array.from({ length: 1 + below(most) }, make).join(joint);

function cellsOf(side) {
  const word = () => `w${below(50)}`;
  const cells = {
    price: `${below(1000) / 8}`,
    shape: `${below(9)}|${below(9)}|${below(9)}`,
    brand: word(),
    tags: several(4, '|', word),
    likes: several(3, '|', () => `${word()}:${below(9) / 4}`),
    views: several(7, ';', word),
    carts: several(3, ';', () => several(3, '|', word)),
    trend: several(3, ';', () => `${below(9)}|${below(9)}`),
    age: `${below(80)}`,
  };
  const entries = Object.entries(cells).map(([name, cell]) => [`${side}_${name}`, random() < 0.2 ? null : cell]);
  return { ...Object.fromEntries(entries), [`${side}_probe`]: '1' };
}

const namesOf = (side) => [side, ...Object.keys(SHAPES).map((shape) => `${side}_${shape}`)];
export const [userNames, itemNames] = ['user', 'item'].map(namesOf);

/** The two sides alternate. All but `user` and `item` are maskable. */
export const shopFeatures = [
  identity('user'),
  identity('item'),
  ...Object.entries(SHAPES).flatMap(([shape, feature]) =>
    ['user', 'item'].map((side) => ({ name: `${side}_${shape}`, ...feature, maskable: true })),
  ),
];

/** The item table, in which item n is row n. It is also a tree of four levels. */
export const catalogue = fullTree(3, 4).map((node) => ({ ...node, ...cellsOf('item'), share: 1 + below(9) }));
const leaves = levelsOf(catalogue).at(-1);

/** Clicks on leaves, one a user, with item columns of their own that differ from the catalogue's. */
export function shopClicks(count) {
  return numbersFrom(0, count).map((user) => ({
    ...{ user, item: leaves[below(leaves.length / 3) * 3], click: below(2), importance: below(9) / 2 },
    ...{ clicks: several(5, ';', () => below(12)), lhs: user % 100, rel: below(3), rhs: below(100) },
    ...cellsOf('user'),
    ...cellsOf('item'),
  }));
}

export const only = (row, names) => Object.fromEntries(names.map((name) => [name, row[name]]));
export const without = (row, names) =>
  Object.fromEntries(Object.entries(row).filter(([name]) => !names.includes(name)));
/** `row` with the catalogue's columns for `item`. */
export const withItem = (row, item) => ({ ...row, ...only(catalogue[item], itemNames) });
/** `row` with no item column but the id. */
export const bare = (row) => without(row, itemNames.slice(1));

/** Every column is text, as it would be in a file. */
export function shopTable(rows, layout) {
  const names = Object.keys(rows[0]);
  const asText = (row) => Object.fromEntries(names.map((name) => [name, row[name]?.toString() ?? null]));
  return tableOf(Object.fromEntries(names.map((name) => [name, 'utf8'])), rows.map(asText), layout);
}

export const plainSpec = { labels: ['click'], sampleWeights: ['importance'], features: shopFeatures };
export const plainEncoder = (more) => createEncoder({ ...plainSpec, ...more }, { device: 'cpu' });

const fed = { id: 'item', features: itemNames };
const items = shopTable(catalogue);

export const shopNegatives = (sampler, more) => ({
  ...plainSpec,
  sampler: { type: 'negative', items, ...fed, count: 9, weight: 'share', ...sampler },
  ...more,
});

export const shopTdm = (sampler, more) => ({
  ...plainSpec,
  sampler: { type: 'tdm', tree: items, ...fed, negativesPerLevel: [0, 1, 2, 3], ...sampler },
  ...more,
});

export const shopSequences = (sampler, more) => ({
  ...plainSpec,
  features: [...shopFeatures, identity('clicks', { sequence: {} })],
  sampler: { type: 'sequence', items, ...fed, history: 'clicks', count: 2, weight: 'share', ...sampler },
  ...more,
});

const mask = { probability: 0.3, negativeProbability: 0.6 };
const userEdges = (count, first) =>
  shopTable(numbersFrom(0, count).map((edge) => ({ user: below(200), item: first + (edge % 5), weight: below(4) })));
const byUser = { user: 'user', positives: userEdges(100, 0), hard: { edges: userEdges(400, 5), count: 2 } };

export const JOINED_COLUMNS = itemNames.filter((_, at) => at % 2 === 1);

/** A spec of each kind that draws, with most of its options on. All read `shopClicks`, and none needs those columns. */
export const SHOP_SPECS = {
  negatives: shopNegatives({ ...byUser, evalCount: 4 }, { mask }),
  'merged negatives': shopNegatives({ mergeGroups: true }, { mask, idType: 'int64' }),
  TDM: shopTdm({ keepRatio: 0.5, levelWeights: 'reciprocal' }, { mask }),
  sequences: shopSequences({}, { mask }),
  masks: {
    ...plainSpec,
    features: shopFeatures.filter(({ name }) => userNames.includes(name)),
    mask: { probability: 0.3 },
  },
  edges: edgesSpec({ negatives: { count: 3, excludeSelf: true } }),
};

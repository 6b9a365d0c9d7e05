// A seeded log of any size, with one feature of each shape and enough keys to fill many hash buckets.
import { tableOf } from './arrow-tables.ts';
import { textOf } from './delimited-text.ts';

export const clickTypes = { click: 'int32', price: 'float64', views: 'int64', user: 'utf8', url: 'utf8', tags: 'utf8' };

export const clickSpec = {
  labels: ['click'],
  features: [
    { name: 'price', kind: 'dense', fill: -1, clip: { max: 900 } },
    { name: 'user', kind: 'sparse', fill: '', ids: { method: 'vocabulary', minCount: 2 } },
    { name: 'views', kind: 'dense', clip: { min: -2 }, normalize: { method: 'log', offset: 3 } },
    { name: 'url', kind: 'sparse' },
    { name: 'tags', kind: 'sparse', separator: '|' },
  ],
};

/** A function that gives numbers from 0 up to 1, by xorshift. */
export function seededRandom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

export function clickRows(count, seed = 0) {
  const random = seededRandom(seed);
  const skewed = (limit) => Math.floor(limit ** random());
  const sometimesNull = (value) => (random() < 0.1 ? null : value);
  return Array.from({ length: count }, () => ({
    click: random() < 0.3 ? 1 : 0,
    price: sometimesNull(Math.floor(random() * 100_000) / 100),
    views: sometimesNull(skewed(1e9) - 6),
    user: sometimesNull(skewed(1e6).toString(16).padStart(8, '0')),
    url: sometimesNull(`${random() < 0.05 ? 'café, "new"\n' : ''}shop/item/${skewed(1e5)}`),
    tags: sometimesNull(Array.from({ length: skewed(8) }, () => `t${skewed(500)}`).join('|')),
  }));
}

export const clickTable = (rows, layout) => tableOf(clickTypes, rows, layout);
export const clickText = (rows, style) => textOf(Object.keys(clickTypes), rows, style);

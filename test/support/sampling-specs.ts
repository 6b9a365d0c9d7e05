// Small specs and tables whose ids are the keys themselves, so that a batch shows what was drawn.
import { tableOf } from './arrow-tables.ts';

export const TRAIN = { mode: 'train' };
export const EVAL = { mode: 'eval' };

export const numbersFrom = (first, count) => Array.from({ length: count }, (_, index) => first + index);
export const identity = (name, more) => ({ name, kind: 'sparse', ids: { method: 'identity' }, ...more });

/** Plain rows from columns of equal length. */
export function rowsOf(columns) {
  const entries = Object.entries(columns);
  return entries[0][1].map((_, row) => Object.fromEntries(entries.map(([name, cells]) => [name, cells[row]])));
}

/** An Arrow table from columns: text is utf8, and numbers are float64 in `weight` and `price`, otherwise int32. */
export function arrowOf(columns) {
  const numberType = (name) => (/weight|price/.test(name) ? 'float64' : 'int32');
  const types = Object.entries(columns).map(([name, cells]) => [
    name,
    cells.some((cell) => typeof cell === 'string') ? 'utf8' : numberType(name),
  ]);
  return tableOf(Object.fromEntries(types), rowsOf(columns));
}

/** One row for each item, of users 0, 1, 2 and so on. */
export const clicksOn = (items) => items.map((item, user) => ({ user, item }));

function specFor(base, features) {
  return (sampler, more) => ({ features, sampler: { ...base, id: 'item', features: ['item'], ...sampler }, ...more });
}

/** It excludes the batch's items, so that a small table can leave one possible draw. */
export const negativeSpec = specFor({ type: 'negative', exclude: 'batch' }, [identity('user'), identity('item')]);
export const tdmSpec = specFor({ type: 'tdm' }, [identity('user'), identity('item')]);

export function sequenceSpec(sampler, sequence = {}) {
  const features = [identity('clicks', { sequence }), identity('item')];
  return specFor({ type: 'sequence' }, features)({ history: 'clicks', ...sampler });
}

export function edgesSpec(edges, more) {
  const tables = ['user', 'item', 'tag'].map((name) => ({ name, size: 100 }));
  const relations = [
    { name: 'buys', lhs: 'user', rhs: 'item' },
    { name: 'suits', lhs: 'item', rhs: 'user' },
    { name: 'follows', lhs: 'user', rhs: 'user' },
  ];
  return { edges: { tables, relations, ...edges }, ...more };
}

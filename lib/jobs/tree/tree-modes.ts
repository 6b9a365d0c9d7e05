import type { Data } from 'apache-arrow';
import { everyRow } from '../../arrow/buffers.ts';
import { gatherRows } from '../../arrow/gather.ts';
import { TYPE } from '../../arrow/types.ts';
import type { RawTable } from '../../plan/raw-table.ts';
import { utf8Of } from '../table/spans.ts';
import { allChunksOf, ascendingKeys, integersOf, type KeyColumn } from './key-column.ts';
import { NONE } from './key-index.ts';
import type { TreeShape } from './tree-shape.ts';

/** Among equally frequent keys the lowest rank wins, and then the earliest item. */
function mostFrequentIn(keys: Int32Array, begin: number, end: number, counts: Int32Array, ranks: Int32Array): number {
  for (let item = begin; item < end; item++) if (keys[item] !== NONE) counts[keys[item]]++;
  let best = NONE;
  let most = 0;
  for (let item = begin; item < end; item++) {
    const key = keys[item];
    if (key === NONE || counts[key] === 0) continue;
    if (counts[key] > most || (counts[key] === most && ranks[key] < ranks[keys[best]])) {
      best = item;
      most = counts[key];
    }
    counts[key] = 0;
  }
  return best;
}

/**
 * Each node's most frequent value; among equals the smallest number, or the text of the earliest item. `rows` has each
 * item's row. The column keeps its type, unless its files disagree on that.
 */
export function modesOf(table: RawTable, { name, index, keys }: KeyColumn, rows: Int32Array, shape: TreeShape): Data {
  const chunks = allChunksOf(table, name);
  const numbers = chunks.every(({ typeId }) => typeId === TYPE.float)
    ? Array.from({ length: index.size }, (_, key) => Number(index.textOf(key)))
    : integersOf(index);
  const itemKeys = rows.map((row) => keys[row]);
  const [counts, ranks] = [new Int32Array(index.size), new Int32Array(index.size)];
  for (const [rank, key] of ascendingKeys(numbers ?? []).entries()) ranks[key] = rank;
  const items = shape.begins.map((begin, node) => mostFrequentIn(itemKeys, begin, shape.ends[node], counts, ranks));
  const pick = (from: Int32Array): Int32Array => items.map((item) => (item === NONE ? NONE : from[item]));
  if (chunks.every(({ type }) => String(type) === String(chunks[0].type)))
    return gatherRows(chunks[0].type, chunks, pick(rows));
  const texts = utf8Of(index.spansOf(everyRow(index.size)));
  return gatherRows(texts.type, [texts], pick(itemKeys));
}

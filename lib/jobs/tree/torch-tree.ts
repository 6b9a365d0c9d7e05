import { everyRow } from '../../arrow/buffers.ts';
import { namesOf } from '../../arrow/data.ts';
import { SerrateError } from '../../core/error.ts';
import { LEVEL_COLUMN, PARENT_COLUMN, type RawTable } from '../../plan/raw-table.ts';
import type { TreeSpec } from '../../spec/sampling-schema.ts';
import type { Source } from '../../spec/source.ts';
import { readTable, type TableOptions } from '../table/read-table.ts';
import { placeOf, recordBatchesOf } from '../table/segment-rows.ts';
import { type Piece, writeSegments } from '../table/segment-writer.ts';
import { utf8Of } from '../table/spans.ts';
import { renamed } from '../table/table-columns.ts';
import { countingSort } from './counting-sort.ts';
import { type KeyColumn, keyColumn } from './key-column.ts';
import { type KeyIndex, NONE } from './key-index.ts';

/** The id and the level of the row that TorchEasyRec puts above the root. */
const PLACEHOLDER = '-1';
const PLACEHOLDER_LEVEL = -1;
const [FROM, TO] = ['src_id', 'dst_id'];

interface Nodes {
  index: KeyIndex;
  /** By key. */
  levels: Int32Array;
}

function levelsOf(table: RawTable, ids: KeyColumn): Int32Array {
  const { index, keys } = keyColumn(table, LEVEL_COLUMN);
  const stated = Array.from({ length: index.size }, (_, key) => Number(index.textOf(key)));
  const levels = new Int32Array(ids.index.size);
  for (const [row, key] of keys.entries()) {
    const level = stated[key];
    const isPlaceholder = level === PLACEHOLDER_LEVEL && ids.index.textOf(ids.keys[row]) === PLACEHOLDER;
    if (!isPlaceholder && !(Number.isInteger(level) && level >= 0 && level < keys.length)) {
      const message = `"${index.textOf(key)}" is not a level. A node's first attribute must be its level, from 0.`;
      throw new SerrateError('BAD_DATA', message, { ...placeOf(table, row), column: LEVEL_COLUMN });
    }
    if (ids.keys[row] !== NONE) levels[ids.keys[row]] = level;
  }
  return levels;
}

/** Each node's parent, by key. The edges run from parents to children, or from each leaf to its ancestors. */
function parentsOf({ index, levels }: Nodes, table: RawTable): Int32Array {
  const [from, to] = [FROM, TO].map((name) => keyColumn(table, name, index).keys);
  const refuse = (edge: number, message: string, column?: string): never => {
    throw new SerrateError('BAD_DATA', message, { ...placeOf(table, edge), column });
  };
  const placeholder = index.find(PLACEHOLDER);
  const hasPlaceholder = placeholder >= levels.length || levels[placeholder] === PLACEHOLDER_LEVEL;
  const edges = everyRow(from.length).filter((edge) => !hasPlaceholder || from[edge] !== placeholder);
  const isNode = (key: number): boolean => key !== NONE && key < levels.length && levels[key] >= 0;
  for (const edge of edges) {
    if (isNode(from[edge]) && isNode(to[edge])) continue;
    const [key, column] = isNode(from[edge]) ? [to[edge], TO] : [from[edge], FROM];
    refuse(edge, `the node table has no node "${index.textOf(key)}". Add the node, or remove the edge.`, column);
  }

  const parents = new Int32Array(levels.length).fill(NONE);
  const refuseTwo = (edge: number, node: number, kin: string, ...both: number[]): never => {
    const named = both.map((key) => `"${index.textOf(key)}"`).join(' and ');
    return refuse(edge, `node "${index.textOf(node)}" has two ${kin}, ${named}. Keep one of them.`);
  };
  const link = (edge: number, child: number, parent: number): void => {
    if (parents[child] !== NONE && parents[child] !== parent) refuseTwo(edge, child, 'parents', parents[child], parent);
    parents[child] = parent;
  };
  const isDownward = edges.length < from.length || (edges.length > 0 && levels[from[edges[0]]] < levels[to[edges[0]]]);
  if (isDownward) {
    for (const edge of edges) link(edge, to[edge], from[edge]);
    return parents;
  }
  const deepest = levels.reduce((most, level) => Math.max(most, level), 0);
  const highest = everyRow(levels.length);
  for (const edge of countingSort(edges, deepest + 1, (edge) => deepest - levels[to[edge]])) {
    const child = highest[from[edge]];
    if (child === to[edge] && child !== from[edge]) continue;
    if (child !== from[edge] && levels[child] === levels[to[edge]])
      refuseTwo(edge, from[edge], 'ancestors on one level', child, to[edge]);
    link(edge, child, to[edge]);
    highest[from[edge]] = to[edge];
  }
  // These edges leave the root out.
  const root = levels.indexOf(0);
  return parents.map((parent, key) => (parent === NONE && levels[key] === 1 ? root : parent));
}

function* withParents(table: RawTable, ids: KeyColumn, levels: Int32Array, parents: Int32Array): Iterable<Piece> {
  let start = 0;
  for (const segment of table.segments) {
    const { file, lines, decimal } = segment;
    let { firstRow } = segment;
    for (const { data, numRows } of recordBatchesOf(segment)) {
      const keys = ids.keys.subarray(start, start + numRows);
      const columns = [...data.children, utf8Of(ids.index.spansOf(keys.map((key) => parents[key] ?? NONE)))];
      for (let begin = 0, end = 0; end <= numRows; end++) {
        if (end < numRows && levels[keys[end]] !== PLACEHOLDER_LEVEL) continue;
        yield {
          file,
          lines,
          decimal,
          firstRow: firstRow + begin,
          columns: columns.map((one) => one.slice(begin, end - begin)),
        };
        begin = end + 1;
      }
      start += numRows;
      firstRow += numRows;
    }
  }
}

/** Every attribute string starts with the level and the id, whether or not the spec says so. */
function attributesOf({ attributes = [], rename }: TreeSpec, id: string): string[] {
  const named = attributes.slice(attributes[0] === LEVEL_COLUMN ? 1 : 0);
  return [LEVEL_COLUMN, id, ...named.slice(renamed(named, rename)[0] === id ? 1 : 0)];
}

/** Joins TorchEasyRec's node table with either of its edge tables. */
export async function readTorchTree(
  tree: TreeSpec & { edges: Source },
  { columns, id }: { columns: string[]; id: string },
  options: TableOptions,
): Promise<RawTable> {
  const nodes = await readTable(
    { ...tree, attributes: attributesOf(tree, id), attributeDelimiter: tree.attributeDelimiter ?? ',' },
    { columns: [...columns.filter((name) => name !== PARENT_COLUMN), LEVEL_COLUMN], form: { kind: 'items', id } },
    options,
  );
  if (nodes.segments.length === 0) return nodes;
  const edges = await readTable(
    { source: tree.edges, input: tree.input },
    { columns: [FROM, TO], form: { kind: 'edges', user: FROM, id: TO } },
    options,
  );
  const ids = keyColumn(nodes, id);
  const levels = levelsOf(nodes, ids);
  const parents = parentsOf({ index: ids.index, levels }, edges);
  const names = [...namesOf(recordBatchesOf(nodes.segments[0])[0].schema), PARENT_COLUMN];
  return { ...nodes, segments: await writeSegments(names, withParents(nodes, ids, levels, parents), options.signal) };
}

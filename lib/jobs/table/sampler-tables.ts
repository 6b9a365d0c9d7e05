import { addon } from '../../addon/addon.ts';
import type { ItemIndex } from '../../addon/tables.ts';
import { SerrateError } from '../../core/error.ts';
import type { Path } from '../../core/validation.ts';
import { columnKindsOf } from '../../plan/column-kinds.ts';
import { type Joined, joinHolding } from '../../plan/joins.ts';
import type { Model } from '../../plan/model.ts';
import {
  fileOf,
  LEVEL_COLUMN,
  NAMELESS_TABLE,
  PARENT_COLUMN,
  type RawTable,
  type RawTables,
  type Tables,
} from '../../plan/tables.ts';
import { levelsOf } from '../../plan/tree-levels.ts';
import type { Split } from '../../sources/part.ts';
import { storedColumnsOf } from '../../spec/derived.ts';
import { fedFeatures, samplerKeyType } from '../../spec/features.ts';
import { itemColumnsOf, itemSpecOf } from '../../spec/item-columns.ts';
import { keyColumnsOf } from '../../spec/joins.ts';
import { refuseAt } from '../../spec/refusal.ts';
import type { Sampler, TableSpec, TreeSpec } from '../../spec/sampling-schema.ts';
import type { ResolvedSpec } from '../../spec/schema.ts';
import { readTree } from '../tree/read-tree.ts';
import { readTable, type TableOptions } from './read-table.ts';
import { columnsNamed, withColumns } from './table.ts';

function checkHasSource<T extends TreeSpec>(table: T, ...path: Path): T {
  if (table.source !== null && table.edges !== null) return table;
  return refuseAt('sampler', ...path)(
    [],
    'its source was given in memory, and a spec cannot keep that. Give it again.',
  );
}

function checkHasRows(table: RawTable, { source }: TableSpec): RawTable {
  if (table.rows > 0) return table;
  const message = "the sampler's table has no rows, so there is nothing to draw. Check its source.";
  throw new SerrateError('BAD_DATA', message, { file: typeof source === 'string' ? source : undefined });
}

/** A column that a join could give, and those of that join's key. The item table may have any of them. */
function joinableFrom(model: Joined, column: string): string[] {
  const join = joinHolding(model, column);
  if (join === undefined) return [];
  const keys = storedColumnsOf(itemSpecOf(model.spec), keyColumnsOf(join.spec));
  return [column, ...keys, ...keys.flatMap((key) => joinableFrom(model, key))];
}

/** `sampler` is as the user gave it, with any data that is in memory. */
async function readTables(model: Joined, sampler: Sampler, given: TableOptions): Promise<RawTables> {
  const { spec } = model;
  const { id } = sampler;
  const weightColumn = sampler.type !== 'tdm' && typeof sampler.weight === 'string' ? sampler.weight : undefined;
  const weights = [weightColumn ?? 'weight', 'weight'].map((name) => ({ name, numbersApartBy: [] }));
  const options = { ...given, columnKinds: [...columnKindsOf(spec), ...weights] };
  const needed = itemColumnsOf(spec, fedFeatures(spec));
  const columns = [id, ...needed.filter((column) => joinHolding(model, column) === undefined)];
  const optionalColumns = needed.flatMap((column) => joinableFrom(model, column));
  if (sampler.type === 'tdm')
    return {
      items: checkHasRows(
        await readTree(checkHasSource(sampler.tree, 'tree'), { columns, optionalColumns, id }, options),
        sampler.tree,
      ),
    };
  const wanted = { columns, optionalColumns, weightColumn, form: { kind: 'items' as const, id } };
  const items = checkHasRows(await readTable(checkHasSource(sampler.items, 'items'), wanted, options), sampler.items);
  if (sampler.type === 'sequence' || sampler.user === undefined) return { items };
  const { user } = sampler;
  const readEdges = async (table: TableSpec | undefined, ...path: Path): Promise<RawTable | undefined> =>
    table &&
    readTable(checkHasSource(table, ...path), { columns: [user, id], form: { kind: 'edges', user, id } }, options);
  return {
    items,
    positives: await readEdges(sampler.positives, 'positives'),
    hard: await readEdges(sampler.hard?.edges, 'hard', 'edges'),
  };
}

export function indexItems(spec: ResolvedSpec, sampler: Sampler, items: RawTable): Promise<ItemIndex> {
  const inputs = [sampler.id];
  const add = (column: string | undefined | false): number | undefined =>
    column ? inputs.push(column) - 1 : undefined;
  const isTree = sampler.type === 'tdm';
  const columns = {
    weight: add(items.weightColumn),
    parent: add(isTree && PARENT_COLUMN),
    level: add(isTree && items.names.includes(LEVEL_COLUMN) && LEVEL_COLUMN),
    keyType: samplerKeyType(spec, sampler.id),
  };
  return withColumns(items, inputs, (source) => addon().indexItems(source, columns), NAMELESS_TABLE);
}

export async function indexTables(spec: ResolvedSpec, sampler: Sampler, raw: RawTables): Promise<Tables> {
  const index = await indexItems(spec, sampler, raw.items);
  if (sampler.type === 'tdm') levelsOf(sampler, index);
  const { users, keys: userKeys } = addon().newUsers();
  let likedEdges = 0;
  for (const edges of [raw.positives, raw.hard]) {
    if (edges === undefined || sampler.type !== 'negative' || sampler.user === undefined) continue;
    const isHard = edges === raw.hard;
    const weights = isHard && edges.weightColumn !== undefined ? [edges.weightColumn] : [];
    const rule = {
      userType: samplerKeyType(spec, sampler.user),
      itemType: samplerKeyType(spec, sampler.id),
      hasWeights: weights.length > 0,
      isHard,
    };
    const kept = await withColumns(
      edges,
      [sampler.user, sampler.id, ...weights],
      (source) => addon().readEdges(users, index.keys, source, rule),
      NAMELESS_TABLE,
    );
    if (!isHard) likedEdges = kept;
  }
  return { ...index, raw, users, userKeys, likedEdges };
}

function refuseUnmatched(table: RawTable, column: string, keys: string): never {
  const message = `none of ${keys} is in this table. Check that both spell them alike, and the "keyType".`;
  throw new SerrateError('BAD_DATA', message, { file: fileOf(table) ?? NAMELESS_TABLE, column });
}

/** Undefined where the spec has no sampler. */
export async function openTables(
  model: Joined,
  sampler: Sampler | undefined,
  options: TableOptions,
): Promise<Tables | undefined> {
  if (sampler === undefined) return undefined;
  const tables = await indexTables(model.spec, sampler, await readTables(model, sampler, options));
  const { positives } = tables.raw;
  if (positives && positives.rows > 0 && tables.likedEdges === 0)
    refuseUnmatched(positives, sampler.id, "the item table's keys");
  return tables;
}

/** Refuses a fit in which none of the items, or none of the users, was found in the sampler's tables. */
export function checkSamplerMatched(
  { spec: { sampler }, tables }: Model,
  { rows, unmatched }: { rows: number; unmatched: string[] },
): void {
  if (rows === 0 || tables === undefined || sampler?.type !== 'negative') return;
  const { items, positives, hard } = tables.raw;
  if (unmatched.includes('item')) refuseUnmatched(items, sampler.id, "the input's items");
  const edges = [positives, hard].find((table) => table !== undefined && table.rows > 0);
  if (edges && unmatched.includes('user')) refuseUnmatched(edges, sampler.user ?? '', "the input's users");
}

/** The first row of each item. */
export function itemSplit({ raw: { items }, index }: Tables, inputs: readonly string[]): Split {
  const native = { items: columnsNamed(items, inputs), itemIndex: index, rowName: '' };
  return { file: fileOf(items) ?? NAMELESS_TABLE, placeOf: (row) => addon().placeRow(items.handle, row), native };
}

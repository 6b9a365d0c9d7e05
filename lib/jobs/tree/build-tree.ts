import { type Data, Field, makeData, RecordBatch, Schema, Struct, Table } from 'apache-arrow';
import { z } from 'zod';
import { gatherRows } from '../../arrow/gather.ts';
import { numbersData } from '../../arrow/lists.ts';
import { SerrateError } from '../../core/error.ts';
import { readOptions } from '../../core/validation.ts';
import { LEVEL_COLUMN, NODE_WEIGHT_COLUMN, PARENT_COLUMN, type RawTable } from '../../plan/raw-table.ts';
import { type InputOptions, name } from '../../spec/input-schema.ts';
import type { Source } from '../../spec/source.ts';
import { completing } from '../../storage/contents.ts';
import { refuseInputAsOutput } from '../../storage/overlap.ts';
import { schemas } from '../options.ts';
import { readTable } from '../table/read-table.ts';
import { integersOf, keyColumn } from './key-column.ts';
import { stageTreeFolder, writeTreeFolder } from './tree-folder.ts';
import { checkFloatIds, integerIds, textIds } from './tree-ids.ts';
import { firstRows, sortItems } from './tree-items.ts';
import { meansOf, numberColumn } from './tree-means.ts';
import { modesOf } from './tree-modes.ts';
import { MOST_FAN_OUT, shapeTree } from './tree-shape.ts';

export interface TreeOptions {
  /** The column of item keys. */
  id: string;
  /** The column that items are sorted by, so that alike ones share ancestors. */
  category: string;
  /** An inner node takes its items' most frequent value of these columns, and of the category. */
  attributes?: readonly string[];
  /** An inner node takes its items' mean of these columns. */
  numeric?: readonly string[];
  /** The most children of a node. Default 2. */
  fanOut?: number;
  input?: InputOptions;
  /** Also saves the tree to this folder. */
  out?: string;
  overwrite?: boolean;
}

const CODE_COLUMN = 'tree_code';
const OWN_COLUMNS = [LEVEL_COLUMN, PARENT_COLUMN, CODE_COLUMN, NODE_WEIGHT_COLUMN];

const optionsSchema = z.strictObject({
  id: name,
  category: name,
  attributes: z.array(name).default([]),
  numeric: z.array(name).default([]),
  fanOut: z.int().min(2).max(MOST_FAN_OUT).default(2),
  input: schemas.read.shape.input,
  out: name.optional(),
  overwrite: z.boolean().default(false),
});

/** With the category as the first of the attributes. */
type Settings = z.output<typeof optionsSchema>;

function settingsOf(options: TreeOptions): Settings {
  const given = readOptions(optionsSchema, options);
  const attributes = [...new Set([given.category, ...given.attributes])];
  const names = [given.id, ...attributes, ...given.numeric];
  for (const [at, column] of names.entries()) {
    if (OWN_COLUMNS.includes(column.toLowerCase()))
      throw new SerrateError('BAD_OPTION', `"${column}" is a column that the tree makes. Give yours another name.`);
    if (names.indexOf(column) < at)
      throw new SerrateError('BAD_OPTION', `"${column}" is given twice. A column is the id, an attribute or numeric.`);
  }
  return { ...given, attributes };
}

function nodesOf(table: RawTable, settings: Settings): Table {
  const ids = keyColumn(table, settings.id);
  const attributes = settings.attributes.map((column) => keyColumn(table, column));
  const numeric = settings.numeric.map((column) => numberColumn(table, column));
  const unsorted = firstRows(table, ids, attributes, numeric);
  if (unsorted.length < 2) {
    const message = `a tree needs at least 2 items, and there ${unsorted.length === 1 ? 'is 1' : 'are 0'}. Check the source.`;
    throw new SerrateError('BAD_DATA', message, { file: table.segments[0]?.file, column: settings.id });
  }
  checkFloatIds(table, ids);
  const integers = integersOf(ids.index);
  const rows = sortItems(unsorted, ids, integers, attributes[0]);
  const shape = shapeTree(rows.length, settings.fanOut);
  const nodeIds = integers ? integerIds(table, ids, integers, rows, shape) : textIds(table, ids, rows, shape);
  const codes = new BigInt64Array(shape.codes.length);
  for (let node = 0; node < codes.length; node++) codes[node] = BigInt(shape.codes[node]);
  const columns: (readonly [string, Data])[] = [
    [settings.id, nodeIds],
    ...attributes.map((column) => [column.name, modesOf(table, column, rows, shape)] as const),
    ...numeric.map((column) => [column.name, meansOf(column, rows, shape)] as const),
    [LEVEL_COLUMN, numbersData(shape.levels)],
    [PARENT_COLUMN, gatherRows(nodeIds.type, [nodeIds], shape.parents)],
    [CODE_COLUMN, numbersData(codes)],
  ];
  const schema = new Schema(columns.map(([column, { type }]) => new Field(column, type, true)));
  const children = columns.map(([, data]) => data);
  const data = makeData({ type: new Struct(schema.fields), length: codes.length, nullCount: 0, children });
  return new Table(new RecordBatch(schema, data));
}

/** The leaves are the last nodes, and all are on the last level. */
function measureTree(tree: Table): { levels: number; items: number } {
  const levels: Int32Array = tree.getChild(LEVEL_COLUMN)?.toArray();
  const deepest = levels[levels.length - 1];
  return { levels: deepest + 1, items: levels.length - levels.indexOf(deepest) };
}

/** Builds a tree for the `tdm` sampler, and gives its nodes by ascending code. */
export async function buildTree(items: Source, options: TreeOptions): Promise<Table> {
  const settings = settingsOf(options);
  const { id, attributes, numeric, fanOut, input, out, overwrite } = settings;
  const build = async (): Promise<Table> => {
    const columns = [id, ...attributes, ...numeric];
    const cure = 'Correct the name in the options.';
    return nodesOf(await readTable({ source: items, input }, { columns, cure, form: { kind: 'items', id } }), settings);
  };
  if (out === undefined) return build();
  await refuseInputAsOutput(out, [items]);
  // First, so that no work ends in a refusal to save.
  return completing(await stageTreeFolder(out, overwrite), async (folder) => {
    const tree = await build();
    await writeTreeFolder(folder, tree, { id, fanOut, ...measureTree(tree) });
    return tree;
  });
}

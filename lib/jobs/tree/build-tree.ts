import { availableParallelism } from 'node:os';
import { Table } from 'apache-arrow';
import { z } from 'zod';
import { addon } from '../../addon/addon.ts';
import { SerrateError } from '../../core/error.ts';
import { readOptions } from '../../core/validation.ts';
import { name } from '../../ops/common.ts';
import { LEVEL_COLUMN, NODE_WEIGHT_COLUMN, PARENT_COLUMN } from '../../plan/tables.ts';
import type { InputOptions } from '../../spec/input-schema.ts';
import type { Source } from '../../spec/source.ts';
import { completing } from '../../storage/contents.ts';
import { refuseInputAsOutput } from '../../storage/overlap.ts';
import type { StagedFolder } from '../../storage/storage.ts';
import { schemas } from '../options.ts';
import { exportBatch } from '../table/export-rows.ts';
import { readTable } from '../table/read-table.ts';
import { dropTable, tableOver, withColumns } from '../table/table.ts';
import { stageTreeFolder, writeTreeFolder } from './tree-folder.ts';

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
  /** By default the id `7.0` is the item `7`. With `text` it is an item of its own. */
  keyType?: 'auto' | 'text';
  input?: InputOptions;
  /** Also saves the tree to this folder. */
  out?: string;
  overwrite?: boolean;
}

const CODE_COLUMN = 'tree_code';
const OWN_COLUMNS = [LEVEL_COLUMN, PARENT_COLUMN, CODE_COLUMN, NODE_WEIGHT_COLUMN];
/** Keeps every code exact in a double. */
const MOST_FAN_OUT = 2 ** 20;

const optionsSchema = z.strictObject({
  id: name,
  category: name,
  attributes: z.array(name).default([]),
  numeric: z.array(name).default([]),
  fanOut: z.int().min(2).max(MOST_FAN_OUT).default(2),
  keyType: z.enum(['auto', 'text']).default('auto'),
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

async function build(source: Source, settings: Settings, folder?: StagedFolder): Promise<Table> {
  const { id, attributes, numeric, fanOut, keyType, input } = settings;
  const threads = availableParallelism();
  const columns = [id, ...attributes, ...numeric];
  const cure = 'Correct the name in the options.';
  const table = await readTable({ source, input }, { columns, cure, form: { kind: 'items', id } });
  const { nodes, levels, items } = await withColumns(table, columns, (own) =>
    addon().buildTree(own, { attributeCount: attributes.length, fanOut, keyType, threads }),
  ).finally(() => dropTable(table));
  const tree = tableOver(nodes, [...columns, LEVEL_COLUMN, PARENT_COLUMN, CODE_COLUMN]);
  try {
    if (folder) await writeTreeFolder(folder, tree, { id, fanOut, levels, items });
    return new Table(await exportBatch(tree, { begin: 0, end: tree.rows, freesColumns: true }));
  } finally {
    dropTable(tree);
  }
}

/** Builds a tree for the `tdm` sampler, and gives its nodes by ascending code. */
export async function buildTree(items: Source, options: TreeOptions): Promise<Table> {
  const settings = settingsOf(options);
  const { out, overwrite } = settings;
  if (out === undefined) return build(items, settings);
  await refuseInputAsOutput(out, [items]);
  // First, so that no work ends in a refusal to save.
  return completing(await stageTreeFolder(out, overwrite), (folder) => build(items, settings, folder));
}

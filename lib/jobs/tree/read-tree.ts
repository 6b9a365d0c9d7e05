import { namesOf } from '../../arrow/data.ts';
import { SerrateError } from '../../core/error.ts';
import { LEVEL_COLUMN, NODE_WEIGHT_COLUMN, PARENT_COLUMN, type RawTable } from '../../plan/raw-table.ts';
import type { TreeSpec } from '../../spec/sampling-schema.ts';
import type { Source } from '../../spec/source.ts';
import { MANIFEST } from '../../storage/manifest.ts';
import { type StoredFile, storageOf } from '../../storage/storage.ts';
import { readTable, type TableOptions } from '../table/read-table.ts';
import { recordBatchesOf } from '../table/segment-rows.ts';
import { readTorchTree } from './torch-tree.ts';
import { readTreeFolder } from './tree-folder.ts';

interface WantedNodes {
  /** With the id. */
  columns: string[];
  id: string;
}

const NODE_TABLE = 'node_table.txt';
/** The first is the smaller. */
const EDGE_TABLES = ['predict_edge_table.txt', 'edge_table.txt'];

/** The first of those files that is there, where the source is a folder. */
async function findInside(source: Source | null | undefined, ...names: string[]): Promise<StoredFile | undefined> {
  if (typeof source !== 'string') return undefined;
  const storage = await storageOf(source);
  for (const name of names) {
    const file = await storage.find(storage.join(source, name));
    if (file !== undefined) return file;
  }
  return undefined;
}

async function readNodes(tree: TreeSpec, { columns, id }: WantedNodes, options: TableOptions): Promise<RawTable> {
  const optionalColumns = [LEVEL_COLUMN, NODE_WEIGHT_COLUMN];
  const wanted = { columns: [...columns, PARENT_COLUMN], optionalColumns, form: { kind: 'items' as const, id } };
  const { segments } = await readTable(tree, wanted, options);
  const names = segments.slice(0, 1).flatMap((segment) => namesOf(recordBatchesOf(segment)[0].schema));
  return { segments, weightColumn: names.includes(NODE_WEIGHT_COLUMN) ? NODE_WEIGHT_COLUMN : undefined };
}

/** The wanted columns of a tree's nodes, with their parents, and their levels and weights where it has them. */
export async function readTree(tree: TreeSpec, wanted: WantedNodes, options: TableOptions = {}): Promise<RawTable> {
  const manifest = await findInside(tree.source, MANIFEST);
  if (manifest !== undefined && !tree.edges) {
    const id = tree.source as string;
    const nodes = await readTreeFolder(id, manifest);
    // As a custom source, so that errors name the folder.
    const source = { columns: namesOf(nodes.schema), splits: () => [{ id, rows: nodes.numRows }], read: () => [nodes] };
    return readNodes({ ...tree, source }, wanted, options);
  }
  const nodeTable = await findInside(tree.source, NODE_TABLE);
  if (nodeTable === undefined && !tree.edges) return readNodes(tree, wanted, options);
  const edges = (await findInside(tree.edges ?? tree.source, ...EDGE_TABLES))?.path ?? tree.edges;
  if (edges) return readTorchTree({ ...tree, source: nodeTable?.path ?? tree.source, edges }, wanted, options);
  const message = `there is no ${EDGE_TABLES.join(' or ')} beside it. Name the edge table with "edges".`;
  throw new SerrateError('IO', message, { file: nodeTable?.path });
}

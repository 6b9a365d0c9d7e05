import { z } from 'zod';
import type { RawTable } from '../../plan/tables.ts';
import type { Part } from '../../sources/part.ts';
import { MANIFEST, readManifest, writeManifest } from '../../storage/manifest.ts';
import { type StagedFolder, type StoredFile, storageOf } from '../../storage/storage.ts';
import { storedTableSchema, TABLE_FILE, withStoredPart, writeTable } from '../table/stored-table.ts';

const manifestSchema = z.object({
  id: z.string(),
  fanOut: z.int(),
  levels: z.int(),
  items: z.int(),
  nodes: storedTableSchema,
});

export type TreeSummary = Omit<z.output<typeof manifestSchema>, 'nodes'>;

const TREE_FORMAT = { noun: 'tree', version: 1, schema: manifestSchema };

export async function stageTreeFolder(path: string, overwrite: boolean): Promise<StagedFolder> {
  const owns = (name: string): boolean => name === MANIFEST || TABLE_FILE.test(name);
  return (await storageOf(path)).createFolder(path, { overwrite, owns });
}

export async function writeTreeFolder(folder: StagedFolder, tree: RawTable, summary: TreeSummary): Promise<void> {
  let count = 0;
  const nodes = await writeTable(tree, folder, () => `table-${count++}.arrow`);
  await writeManifest(folder, TREE_FORMAT, { ...summary, nodes });
}

/** Lets `read` have the nodes, as a part that errors call by the folder's path. */
export async function withTreeFolder<T>(
  path: string,
  manifest: StoredFile,
  read: (part: Part) => Promise<T>,
): Promise<T> {
  const { nodes } = await readManifest(manifest, TREE_FORMAT);
  return withStoredPart(nodes.files, { storage: await storageOf(path), path }, path, read);
}

import { Table } from 'apache-arrow';
import { z } from 'zod';
import { namesOf } from '../../arrow/data.ts';
import { MANIFEST, readManifest, writeManifest } from '../../storage/manifest.ts';
import { type StagedFolder, type StoredFile, storageOf } from '../../storage/storage.ts';
import { recordBatchesOf } from '../table/segment-rows.ts';
import { writeSegments } from '../table/segment-writer.ts';
import { readStoredTable, storedTableSchema, TABLE_FILE, writeTable } from '../table/stored-table.ts';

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

export async function writeTreeFolder(folder: StagedFolder, tree: Table, summary: TreeSummary): Promise<void> {
  let firstRow = 0;
  const pieces = tree.batches.map(({ data, numRows }) => {
    firstRow += numRows;
    return { columns: data.children, firstRow: firstRow - numRows };
  });
  let count = 0;
  const segments = await writeSegments(namesOf(tree.schema), pieces);
  const nodes = await writeTable({ segments }, folder, () => `table-${count++}.arrow`);
  await writeManifest(folder, TREE_FORMAT, { ...summary, nodes });
}

export async function readTreeFolder(path: string, manifest: StoredFile): Promise<Table> {
  const { segments } = await readStoredTable(
    (await readManifest(manifest, TREE_FORMAT)).nodes,
    await storageOf(path),
    path,
  );
  return new Table(segments.flatMap(recordBatchesOf));
}

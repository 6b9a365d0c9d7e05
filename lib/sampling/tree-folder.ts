import { createHash } from 'node:crypto';
import { Table } from 'apache-arrow';
import { z } from 'zod';
import { SerrateError } from '../error.ts';
import { namesOf } from '../formats/record-batches.ts';
import { completing, readBytes } from '../storage/contents.ts';
import { type StagedFolder, type StoredFile, storageOf } from '../storage/storage.ts';
import { recordBatchesOf } from './segment-rows.ts';
import { writeSegments } from './segment-writer.ts';
import { damagedFolder, readStoredTable, storedTableSchema, TABLE_FILE, writeTable } from './stored-table.ts';

export const TREE_MANIFEST = 'manifest.json';
const FORMAT = 'serrate-tree';
const VERSION = 1;

const manifestSchema = z.object({
  id: z.string(),
  fanOut: z.int(),
  levels: z.int(),
  items: z.int(),
  nodes: storedTableSchema,
});

export type TreeSummary = Omit<z.output<typeof manifestSchema>, 'nodes'>;

function checksumOf(contents: object): string {
  return createHash('sha256').update(JSON.stringify(contents)).digest('hex');
}

export async function stageTreeFolder(path: string, overwrite: boolean): Promise<StagedFolder> {
  const owns = (name: string): boolean => name === TREE_MANIFEST || TABLE_FILE.test(name);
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
  const contents = { format: FORMAT, version: VERSION, ...summary, nodes };
  const text = `${JSON.stringify({ ...contents, sha256: checksumOf(contents) }, null, 2)}\n`;
  // Last, so that a folder with a manifest is whole.
  await completing(await folder.createFile(TREE_MANIFEST), (output) => output.write(Buffer.from(text)));
}

async function readManifest(stored: StoredFile): Promise<z.output<typeof manifestSchema>> {
  const file = stored.path;
  const text = (await readBytes(stored)).toString();
  let parsed: Record<string, unknown>;
  try {
    parsed = { ...JSON.parse(text) };
  } catch {
    throw damagedFolder(file, 'this file is not JSON');
  }
  const { sha256, ...contents } = parsed;
  const { format, version } = contents;
  if (format !== FORMAT)
    throw new SerrateError('INCOMPATIBLE', 'this is not a Serrate tree. Check the path.', { file });
  if (typeof version === 'number' && version > VERSION) {
    const message = `the tree has format version ${version}, and this Serrate reads up to ${VERSION}. Upgrade Serrate.`;
    throw new SerrateError('INCOMPATIBLE', message, { file });
  }
  const manifest = manifestSchema.safeParse(contents);
  if (sha256 !== checksumOf(contents) || !manifest.success) throw damagedFolder(file, 'this file has been changed');
  return manifest.data;
}

export async function readTreeFolder(path: string, manifest: StoredFile): Promise<Table> {
  const { segments } = await readStoredTable((await readManifest(manifest)).nodes, await storageOf(path), path);
  return new Table(segments.flatMap(recordBatchesOf));
}

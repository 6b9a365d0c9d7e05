import { createHash } from 'node:crypto';
import type { z } from 'zod';
import { SerrateError } from '../core/error.ts';
import { completing, readBytes } from './contents.ts';
import { MANIFEST } from './manifest-names.ts';
import type { StagedFolder, Storage, StoredFile } from './storage.ts';

export { MANIFEST };

/** A kind of folder that Serrate stores. */
export interface FolderFormat<Schema extends z.ZodObject> {
  /** As messages name it. In the file it is `serrate-<noun>`. */
  noun: string;
  version: number;
  schema: Schema;
}

export function damaged(file: string, cause: string): SerrateError {
  const message = `the folder is damaged: ${cause}. Copy it again, or make it again.`;
  return new SerrateError('INCOMPATIBLE', message, { file });
}

/** A file that a manifest lists. */
export async function findInFolder(storage: Storage, folder: string, name: string): Promise<StoredFile> {
  const path = storage.join(folder, name);
  const file = await storage.find(path);
  if (file === undefined) throw damaged(path, 'this file is missing');
  return file;
}

function checksumOf(contents: object): string {
  return createHash('sha256').update(JSON.stringify(contents)).digest('hex');
}

/** Call it last, so that a folder with a manifest is whole. */
export async function writeManifest<Schema extends z.ZodObject>(
  folder: StagedFolder,
  { noun, version, schema }: FolderFormat<Schema>,
  fields: z.input<Schema>,
): Promise<void> {
  const { storedName = (name) => name } = folder;
  const withStoredName = (_: string, value: { file?: string; sha256?: string } | null): unknown =>
    value?.file !== undefined && value.sha256 !== undefined ? { ...value, file: storedName(value.file) } : value;
  const stored = JSON.parse(JSON.stringify(schema.parse(fields), withStoredName));
  const contents = { format: `serrate-${noun}`, version, ...stored };
  const text = `${JSON.stringify({ ...contents, sha256: checksumOf(contents) }, null, 2)}\n`;
  await completing(await folder.createFile(MANIFEST), (output) => output.write(Buffer.from(text)));
}

export async function readManifest<Schema extends z.ZodObject>(
  stored: StoredFile,
  { noun, version, schema }: FolderFormat<Schema>,
): Promise<z.output<Schema>> {
  const file = stored.path;
  const text = (await readBytes(stored)).toString();
  let parsed: Record<string, unknown>;
  try {
    parsed = { ...JSON.parse(text) };
  } catch {
    throw damaged(file, 'this file is not JSON');
  }
  const { sha256, ...contents } = parsed;
  if (contents.format !== `serrate-${noun}`)
    throw new SerrateError('INCOMPATIBLE', `this is not a Serrate ${noun}. Check the path.`, { file });
  if (typeof contents.version === 'number' && contents.version > version) {
    const message = `the ${noun} has format version ${contents.version}, and this Serrate reads up to ${version}. Upgrade Serrate.`;
    throw new SerrateError('INCOMPATIBLE', message, { file });
  }
  const manifest = schema.safeParse(contents);
  if (sha256 !== checksumOf(contents) || !manifest.success) throw damaged(file, 'this file has been changed');
  return manifest.data;
}

import { once } from 'node:events';
import { completing } from '../storage/contents.ts';
import { storageOf } from '../storage/storage.ts';

export type Write = (bytes: Uint8Array) => Promise<void>;

async function writeStandardOutput(bytes: Uint8Array): Promise<void> {
  if (!process.stdout.write(bytes)) await once(process.stdout, 'drain');
}

/** Writes to standard output, or to a file that appears only if `produce` succeeds. */
export async function withOutput<T>(
  path: string | undefined,
  overwrite: boolean,
  produce: (write: Write) => Promise<T>,
): Promise<T> {
  if (path === undefined || path === '-') return produce(writeStandardOutput);
  return completing(await (await storageOf(path)).createFile(path, { overwrite }), (file) => produce(file.write));
}

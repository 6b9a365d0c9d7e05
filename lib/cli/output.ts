import { completing } from '../storage/contents.ts';
import { storageOf } from '../storage/storage.ts';
import { standardOutput } from '../writer/standard-output.ts';

export type Write = (bytes: Uint8Array) => Promise<void>;

/** Writes to standard output, or to a file that appears only if `produce` succeeds. */
export async function withOutput<T>(
  path: string | undefined,
  overwrite: boolean,
  produce: (write: Write) => Promise<T>,
): Promise<T> {
  const isFile = path !== undefined && path !== '-';
  const output = isFile ? await (await storageOf(path)).createFile(path, { overwrite }) : standardOutput;
  return completing(output, (file) => produce((bytes) => file.write(bytes)));
}

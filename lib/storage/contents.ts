import { SerrateError } from '../core/error.ts';
import { type Staged, type StoredFile, storageOf } from './storage.ts';

export async function readBytes(file: StoredFile, begin?: number, end?: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of file.stream(begin, end)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

export async function readPath(path: string): Promise<Buffer> {
  const file = await (await storageOf(path)).find(path);
  if (file === undefined) throw new SerrateError('IO', 'there is no such file. Check the path.', { file: path });
  return readBytes(file);
}

/** Commits the output if `write` succeeds, and otherwise leaves nothing of it. */
export async function completing<T extends Staged, R>(output: T, write: (output: T) => Promise<R>): Promise<R> {
  try {
    const result = await write(output);
    await output.commit();
    return result;
  } catch (error) {
    await output.abort();
    throw error;
  }
}

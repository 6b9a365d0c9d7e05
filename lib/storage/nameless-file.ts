import { randomUUID } from 'node:crypto';
import { open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { localFileOf } from './local.ts';
import type { StoredFile } from './storage.ts';
import { failing } from './system-error.ts';

/** Where a process can open its own descriptors again. Some Linux hosts have no /dev/fd. */
const DESCRIPTORS = process.platform === 'linux' ? '/proc/self/fd' : '/dev/fd';
const OWNER_ONLY = 0o600;

/** A temporary file that is in no folder, so that nothing is left of it however its process or worker thread ends. */
export interface NamelessFile {
  append(bytes: Uint8Array): Promise<void>;
  /** What has been appended, readable until `close`. Messages call it `name`. */
  stored(name: string): Promise<StoredFile>;
  close(): Promise<void>;
}

export async function createNamelessFile(): Promise<NamelessFile> {
  const fail = failing('keep a copy of the input in this folder (TMPDIR)', tmpdir());
  const id = randomUUID();
  const path = join(tmpdir(), `serrate-${id}`);
  const handle = await open(path, 'wx+', OWNER_ONLY).catch(fail);
  await unlink(path).catch((error) => handle.close().then(() => fail(error)));
  return {
    append: (bytes) => handle.appendFile(bytes).catch(fail),
    // A later file may get the same descriptor, size and time.
    stored: async (name) => ({
      ...localFileOf(`${DESCRIPTORS}/${handle.fd}`, await handle.stat()),
      path: name,
      version: id,
    }),
    close: () => handle.close(),
  };
}

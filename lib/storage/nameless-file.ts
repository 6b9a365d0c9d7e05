import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { addon } from '../addon/addon.ts';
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

/** A worker may be terminated while the file still has its name, so the addon owns that name meanwhile. */
async function openAndUnlink(path: string): Promise<FileHandle> {
  const draft = isMainThread ? undefined : addon().ownDraft(path);
  try {
    const handle = await open(path, 'wx+', OWNER_ONLY);
    await unlink(path).catch((error) => handle.close().then(() => Promise.reject(error)));
    return handle;
  } finally {
    if (draft) addon().drop(draft);
  }
}

export async function createNamelessFile(): Promise<NamelessFile> {
  const fail = failing('keep a copy of the input in this folder (TMPDIR)', tmpdir());
  const id = randomUUID();
  const handle = await openAndUnlink(join(tmpdir(), `serrate-${id}`)).catch(fail);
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

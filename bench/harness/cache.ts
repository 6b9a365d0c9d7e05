import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';

/** Returns `path`, first having `make` write that file or folder if it is absent. An unfinished one is never used. */
export async function cached(path: string, make: (draftPath: string) => Promise<void>): Promise<string> {
  if (existsSync(path)) return path;
  console.error(`Making ${path}`);
  const draftPath = `${path}.${process.pid}.draft`;
  try {
    await make(draftPath);
    await rename(draftPath, path);
  } finally {
    await rm(draftPath, { recursive: true, force: true });
  }
  return path;
}

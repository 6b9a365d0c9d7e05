import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';

/** No progress message is printed for what takes less than this. */
const NOTICE_MS = 1000;

/** Returns `path`, first having `make` write that file or folder if it is absent. An unfinished one is never used. */
export async function cached(path: string, make: (draftPath: string) => Promise<void>): Promise<string> {
  if (existsSync(path)) return path;
  const notice = setTimeout(() => console.error(`Making ${path}`), NOTICE_MS);
  const draftPath = `${path}.${process.pid}.draft`;
  try {
    await make(draftPath);
    await rename(draftPath, path);
  } finally {
    clearTimeout(notice);
    await rm(draftPath, { recursive: true, force: true });
  }
  return path;
}

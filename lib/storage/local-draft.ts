// Local output is written to a hidden draft, and then moved to its place.
import { randomBytes } from 'node:crypto';
import { rmSync, type Stats } from 'node:fs';
import { chmod, chown, mkdir, readlink, realpath, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { addon } from '../addon/addon.ts';
import type { Handle } from '../addon/handles.ts';
import { atExit, cancelAtExit } from './exit.ts';

const PERMISSION_BITS = 0o7777;
const GROUP_BITS = 0o070;
const SAME_OWNER = -1;

/** To be removed if the process ends first. The addon does that for a worker, which may be terminated. */
const unfinished = new Map<string, Handle<'draft'> | undefined>();

function removeUnfinished(): void {
  for (const path of unfinished.keys()) {
    try {
      // A write that is under way may add a file meanwhile.
      rmSync(path, { recursive: true, force: true, maxRetries: 2 });
    } catch {
      // The others can still be removed.
    }
  }
}

/** A hidden sibling, so that the rename stays on one file system and readers of the folder pass it over. */
export async function newDraftPath(target: string): Promise<string> {
  await mkdir(dirname(target), { recursive: true });
  const draft = join(dirname(target), `.${basename(target).slice(0, 40)}.${randomBytes(6).toString('hex')}.tmp`);
  atExit(removeUnfinished);
  unfinished.set(draft, isMainThread ? undefined : addon().ownDraft(draft));
  return draft;
}

export async function discard(draft: string): Promise<void> {
  await rm(draft, { recursive: true, force: true }).catch(() => {});
  const handle = unfinished.get(draft);
  if (handle) addon().drop(handle);
  if (unfinished.delete(draft) && unfinished.size === 0) cancelAtExit(removeUnfinished);
}

/** Where a path leads, through every symbolic link, even if nothing is there yet. */
export async function targetOf(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || dirname(path) === path) return resolve(path);
    const place = join(await targetOf(dirname(path)), basename(path));
    const link = await readlink(place).catch(() => undefined);
    return link === undefined ? place : targetOf(resolve(dirname(place), link));
  }
}

export type Access = Pick<Stats, 'mode' | 'uid' | 'gid'>;

/**
 * Gives a draft the mode of what it replaces, and its owner and group as far as that is allowed. Another group does
 * not get the old one's rights.
 */
export async function copyAccess(draft: string, { mode, uid, gid }: Access): Promise<void> {
  const hasGroup = await chown(draft, uid, gid)
    .catch(() => chown(draft, SAME_OWNER, gid))
    .then(
      () => true,
      () => false,
    );
  // Some file systems have no modes. The draft then stays as private as it was made.
  await chmod(draft, mode & PERMISSION_BITS & ~(hasGroup ? 0 : GROUP_BITS)).catch(() => {});
}

import picomatch from 'picomatch';
import { SerrateError } from '../../core/error.ts';
import type { Bucket } from './bucket.ts';
import { unlessDenied } from './error.ts';
import { findObject, isFolderMarker, listObjects, type S3Object } from './objects.ts';
import { prefixOf } from './url.ts';

const GLOB_SYNTAX = /[*?[{(\\]|[!+@]\(/;

function isHidden(name: string): boolean {
  return name.startsWith('_') || name.startsWith('.');
}

async function objectsWhere(bucket: Bucket, prefix: string, isWanted: (key: string) => boolean): Promise<S3Object[]> {
  const found: S3Object[] = [];
  for await (const object of listObjects(bucket, prefix)) {
    if (!isFolderMarker(object.key) && isWanted(object.key)) found.push(object);
  }
  return found;
}

function inFolder(bucket: Bucket, folderKey: string): Promise<S3Object[]> {
  const prefix = prefixOf(folderKey);
  return objectsWhere(bucket, prefix, (key) => !key.slice(prefix.length).split('/').some(isHidden));
}

/** As on a disk, a glob that matches a folder takes what the folder holds. */
function matching(bucket: Bucket, glob: string): Promise<S3Object[]> {
  const isMatch = picomatch(glob.replace(/\/$/, ''), { nonegate: true, posix: true, strictSlashes: true });
  // A name that the pattern spells out is wanted, even one that starts with an underscore.
  const spelt = new Set(glob.split('/'));
  // MinIO takes a prefix that ends in "/." for a relative path, and refuses it.
  const prefix = glob.slice(0, glob.search(GLOB_SYNTAX)).replace(/\.+$/, '');
  return objectsWhere(bucket, prefix, (key) => {
    const names = key.split('/');
    if (names.some((name) => name.startsWith('_') && !spelt.has(name))) return false;
    for (let depth = names.length; depth > 0; depth--) {
      if (isMatch(names.slice(0, depth).join('/'))) return true;
      if (isHidden(names[depth - 1])) break;
    }
    return false;
  });
}

/** The objects that a key, a folder or a glob names, tried in that order. Finding none is an error. */
export async function expandPattern(bucket: Bucket, pattern: string): Promise<S3Object[]> {
  // A policy that grants one prefix denies questions about its neighbours, so a denial counts only if nothing is found.
  let denial: unknown;
  const noteDenial = (error: unknown): undefined => {
    unlessDenied(error);
    denial ??= error;
  };
  const exact = pattern === prefixOf(pattern) ? undefined : await findObject(bucket, pattern).catch(noteDenial);
  // An empty object may only stand for the folder of the same name.
  if (exact !== undefined && exact.sizeBytes > 0) return [exact];
  const held = await inFolder(bucket, pattern).catch(noteDenial);
  if (held?.length) return held;
  if (exact !== undefined) return [exact];
  const isGlob = GLOB_SYNTAX.test(pattern);
  const matched = isGlob ? await matching(bucket, pattern) : [];
  if (matched.length > 0) return matched;
  if (denial !== undefined && !isGlob) throw denial;
  const cause = isGlob ? 'no files were found there' : 'there is no such file, nor a folder that holds files';
  throw new SerrateError('IO', `${cause}. Check the path.`, { file: bucket.urlOf(pattern) });
}

import { DeleteObjectCommand } from '@aws-sdk/client-s3';
import { SerrateError, warn } from '../../error.ts';
import { existsAlready, holdsForeign, notAFile, notAFolder } from '../refusals.ts';
import type { FolderOptions, StagedFile, StagedFolder } from '../storage.ts';
import type { Bucket } from './bucket.ts';
import { unlessDenied } from './error.ts';
import { findObject, isFolderMarker, listObjects } from './objects.ts';
import { Upload } from './upload.ts';
import { prefixOf } from './url.ts';

async function holdsObjects(bucket: Bucket, folderKey: string): Promise<boolean> {
  for await (const _ of listObjects(bucket, prefixOf(folderKey))) return true;
  return false;
}

/** Credentials that may only write cannot look first. The store itself then refuses to replace an object. */
export async function createS3File(bucket: Bucket, key: string, overwrite: boolean): Promise<StagedFile> {
  const file = bucket.urlOf(key);
  if (key === prefixOf(key) || (await holdsObjects(bucket, key).catch(unlessDenied))) {
    throw notAFile(file);
  }
  const checkFree = async (): Promise<void> => {
    if (!overwrite && (await findObject(bucket, key).catch(unlessDenied))) throw existsAlready(file);
  };
  await checkFree();
  const upload = await Upload.start(bucket, key);
  return {
    write: (bytes) => upload.write(bytes),
    async commit() {
      await upload.finish();
      await checkFree();
      await upload.publish(overwrite);
    },
    abort: () => upload.abort(),
  };
}

/** The keys that replacing the folder would remove. Names that start with a dot are left alone. */
async function replaceableKeys(bucket: Bucket, folderKey: string, options: FolderOptions): Promise<string[]> {
  const file = bucket.urlOf(folderKey);
  const prefix = prefixOf(folderKey);
  const keys: string[] = [];
  for await (const { key } of listObjects(bucket, prefix)) {
    const name = key.slice(prefix.length);
    if (isFolderMarker(key) || /(^|\/)\./.test(name)) continue;
    if (!options.overwrite) throw existsAlready(file);
    if (!options.owns(name)) throw holdsForeign(file, name);
    keys.push(key);
  }
  return keys;
}

async function remove(bucket: Bucket, key: string): Promise<void> {
  await bucket.request({ action: 'remove it', key }, (client) =>
    client.send(new DeleteObjectCommand({ Bucket: bucket.name, Key: key })),
  );
}

/**
 * S3 cannot swap folders. The last file vouches for the rest, so its old version goes first and its new one appears
 * last: the folder has that file only while it is whole. A failure takes back what was published.
 */
async function publishAll(bucket: Bucket, uploads: Upload[], oldKeys: string[], overwrite: boolean): Promise<void> {
  const last = uploads.at(-1);
  if (last !== undefined && oldKeys.includes(last.key)) await remove(bucket, last.key);
  const newKeys = new Set(uploads.map(({ key }) => key));
  const published: string[] = [];
  try {
    for (const key of oldKeys) if (!newKeys.has(key)) await remove(bucket, key);
    for (const upload of uploads) {
      await upload.publish(overwrite);
      published.push(upload.key);
    }
  } catch (error) {
    const removals = await Promise.allSettled(published.map((key) => remove(bucket, key)));
    const failed = removals.find((removal) => removal.status === 'rejected');
    if (failed !== undefined) warn(`${failed.reason.message} It is left over from a write that failed.`);
    throw error;
  }
}

/** Every byte is uploaded before anything in the folder is touched. */
export async function createS3Folder(bucket: Bucket, key: string, options: FolderOptions): Promise<StagedFolder> {
  const file = bucket.urlOf(key);
  const prefix = prefixOf(key);
  await replaceableKeys(bucket, key, options);
  if (prefix !== '' && (await findObject(bucket, prefix.slice(0, -1)).catch(unlessDenied))?.sizeBytes) {
    throw notAFolder(file);
  }
  // Finds out now, not after the work, whether writing is allowed.
  await (await Upload.start(bucket, `${prefix}.serrate`)).abort();

  const started: Upload[] = [];
  const finished: Upload[] = [];
  return {
    async createFile(name) {
      const upload = await Upload.start(bucket, prefix + name);
      started.push(upload);
      return {
        write: (bytes) => upload.write(bytes),
        async commit() {
          await upload.finish();
          finished.push(upload);
        },
        abort: () => upload.abort(),
      };
    },
    async commit() {
      const oldKeys = await replaceableKeys(bucket, key, options);
      await publishAll(bucket, finished, oldKeys, options.overwrite).catch((cause) => {
        if (oldKeys.length === 0) throw cause;
        const message = `replacing it failed, and what it held may be incomplete now. Write it again. (${cause.message})`;
        throw new SerrateError('IO', message, { file }, { cause });
      });
    },
    async abort() {
      await Promise.all(started.map((upload) => upload.abort()));
    },
  };
}

import { uninterrupted } from '../exit.ts';
import { renumberedAfter } from '../manifest-names.ts';
import { existsAlready, holdsUnknownFile, notAFile, notAFolder } from '../refusals.ts';
import type { FolderOptions, StagedFile, StagedFolder } from '../storage.ts';
import type { Bucket } from './bucket.ts';
import { whileClaimed } from './claim.ts';
import { unlessDenied } from './error.ts';
import { findObject, isFolderMarker, listObjects } from './objects.ts';
import { publishFolder } from './publish-folder.ts';
import { Upload } from './upload.ts';
import { prefixOf } from './url.ts';

/** Hidden, and alone in its folder, as a directory bucket lists only whole folders. */
const CLAIM = '.serrate/claim';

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
      if (overwrite) return upload.publish();
      await whileClaimed(bucket, key.replace(/[^/]*$/, `.$&${CLAIM}`), async () => {
        await checkFree();
        await upload.publish(existsAlready(file));
      });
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
    if (!options.owns(name)) throw holdsUnknownFile(file, name);
    keys.push(key);
  }
  return keys;
}

/** Every byte is uploaded before anything in the folder is touched. */
export async function createS3Folder(bucket: Bucket, key: string, options: FolderOptions): Promise<StagedFolder> {
  const file = bucket.urlOf(key);
  const prefix = prefixOf(key);
  const storedName = renumberedAfter(await replaceableKeys(bucket, key, options));
  if (prefix !== '' && (await findObject(bucket, prefix.slice(0, -1)).catch(unlessDenied))?.sizeBytes) {
    throw notAFolder(file);
  }
  // Finds out now, not after the work, whether writing is allowed.
  await (await Upload.start(bucket, `${prefix}.serrate/trial`)).abort();

  const started: Upload[] = [];
  const finished: Upload[] = [];
  return {
    storedName,
    async createFile(name) {
      const upload = await Upload.start(bucket, prefix + storedName(name));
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
    commit: () =>
      whileClaimed(bucket, prefix + CLAIM, async () => {
        const oldKeys = await replaceableKeys(bucket, key, options);
        await uninterrupted(publishFolder(bucket, file, finished, oldKeys, options.overwrite));
      }),
    async abort() {
      await Promise.all(started.map((upload) => upload.abort()));
    },
  };
}

// S3 cannot swap folders, so a folder is replaced a file at a time, in an order that never mixes old and new.
import { DeleteObjectCommand } from '@aws-sdk/client-s3';
import { SerrateError, warn } from '../../core/error.ts';
import { isListedFile, isManifest, listedAmong } from '../manifest-names.ts';
import { concurrentWrite, existsAlready } from '../refusals.ts';
import type { Bucket } from './bucket.ts';
import type { Upload } from './upload.ts';

async function remove(bucket: Bucket, key: string): Promise<void> {
  await bucket.request({ action: 'remove it', key }, (client) =>
    client.send(new DeleteObjectCommand({ Bucket: bucket.name, Key: key })),
  );
}

/** In order, so that a manifest can go before its files. What cannot be removed spoils no result. */
async function tidy(bucket: Bucket, keys: string[], origin: string): Promise<void> {
  try {
    for (const key of keys) await remove(bucket, key);
  } catch (error) {
    warn(`${(error as Error).message} It is left over from ${origin}.`);
  }
}

/**
 * The files that a manifest lists have new names, so they go beside the old ones, and publishing the manifest switches
 * from one whole set to the other. Loose files, such as an export's records, have fixed names and nothing to switch
 * them: the old ones go before the manifest changes, and the new ones come after it.
 */
export async function publishFolder(
  bucket: Bucket,
  file: string,
  uploads: Upload[],
  oldKeys: string[],
  overwrite: boolean,
): Promise<void> {
  const listed = uploads.filter(({ key }) => isListedFile(key));
  const manifests = uploads.filter(({ key }) => isManifest(key));
  const loose = uploads.filter(({ key }) => !isListedFile(key) && !isManifest(key));
  const oldListed = listedAmong(oldKeys);
  if (listed.some(({ key }) => oldListed.includes(key))) throw concurrentWrite(file);
  // The last file, such as a schema, vouches for the others.
  const isLast = (key: string): number => Number(key === loose.at(-1)?.key);
  const oldLoose = oldKeys
    .filter((key) => !isListedFile(key) && !manifests.some((manifest) => manifest.key === key))
    .sort((a, b) => isLast(b) - isLast(a));

  const ifTaken = overwrite ? undefined : existsAlready(file);
  let removed = 0;
  try {
    if (oldListed.length === 0) for (const key of oldKeys.filter(isListedFile)) await remove(bucket, key);
    for (const upload of listed) await upload.publish(ifTaken ?? concurrentWrite(file));
    for (const key of oldLoose) {
      removed++;
      await remove(bucket, key);
    }
    for (const upload of [...manifests, ...loose]) await upload.publish(ifTaken);
  } catch (cause) {
    // A manifest that has replaced another must keep its files, and so must one that may be there.
    const stays = manifests.some(
      ({ state, key }) => state === 'unknown' || (state === 'published' && oldKeys.includes(key)),
    );
    const takenBack = (stays ? loose : [...listed, ...manifests, ...loose]).filter(
      ({ state }) => state === 'published',
    );
    await tidy(bucket, takenBack.map(({ key }) => key).reverse(), 'a write that failed');
    if (removed === 0) throw cause;
    const message = `replacing it failed, and what it held may be incomplete now. Write it again. (${(cause as Error).message})`;
    throw new SerrateError('IO', message, { file }, { cause });
  }
  await tidy(bucket, oldListed, 'what was replaced');
}

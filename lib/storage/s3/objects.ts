import { GetObjectCommand, HeadObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { SerrateError } from '../../core/error.ts';
import type { Bucket } from './bucket.ts';
import { statusOf } from './error.ts';

export interface S3Object {
  key: string;
  sizeBytes: number;
  etag: string;
  /** Absent from listings. */
  metadata?: Record<string, string>;
}

/** Undefined where the bucket has no such key. */
export function findObject(bucket: Bucket, key: string): Promise<S3Object | undefined> {
  const target = { Bucket: bucket.name, Key: key };
  return bucket.request({ action: 'open it', key, isRead: true }, async (client) => {
    try {
      const { ContentLength = 0, ETag = '', Metadata } = await client.send(new HeadObjectCommand(target));
      return { key, sizeBytes: ContentLength, etag: ETag, metadata: Metadata };
    } catch (error) {
      if (![400, 403, 404].includes(statusOf(error) ?? 0)) throw error;
      // The answer to a HEAD has no body, so only a GET learns what is wrong.
      const explained = await client.send(new GetObjectCommand({ ...target, Range: 'bytes=0-0' })).then(
        ({ Body }) => Body?.transformToByteArray().then(() => error),
        (refusal) => refusal,
      );
      if (statusOf(explained) === 404 && explained.name !== 'NoSuchBucket') return undefined;
      if (statusOf(error) === 404 && explained === error) return undefined;
      throw explained;
    }
  });
}

/** Every object whose key starts with `prefix`, fetched a page at a time. */
export async function* listObjects(bucket: Bucket, prefix: string): AsyncIterable<S3Object> {
  let token: string | undefined;
  do {
    const input = { Bucket: bucket.name, Prefix: bucket.listable(prefix), ContinuationToken: token };
    const page = await bucket.request({ action: 'list it', key: prefix, isRead: true }, (client) =>
      client.send(new ListObjectsV2Command(input)),
    );
    for (const { Key = '', Size = 0, ETag = '' } of page.Contents ?? [])
      if (Key.startsWith(prefix)) yield { key: Key, sizeBytes: Size, etag: ETag };
    token = page.IsTruncated ? page.NextContinuationToken : undefined;
    if (page.IsTruncated && !token) {
      const message = 'the store cut the listing short and cannot continue it. Name the files one by one.';
      throw new SerrateError('IO', message, { file: bucket.urlOf(prefix) });
    }
  } while (token);
}

/** Consoles and Hadoop write empty objects that stand for folders. */
export function isFolderMarker(key: string): boolean {
  return key.endsWith('/') || key.endsWith('_$folder$');
}

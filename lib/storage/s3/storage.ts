import type { Storage, StoredFile } from '../storage.ts';
import { Bucket } from './bucket.ts';
import { findObject, type S3Object } from './objects.ts';
import { createS3File, createS3Folder } from './output.ts';
import { expandPattern } from './pattern.ts';
import { streamObject } from './read.ts';
import { parseS3Url, prefixOf } from './url.ts';

function locate(path: string): [bucket: Bucket, key: string] {
  const { bucket, key } = parseS3Url(path);
  return [Bucket.open(bucket), key];
}

function fileOf(bucket: Bucket, object: S3Object): StoredFile {
  return {
    path: bucket.urlOf(object.key),
    sizeBytes: object.sizeBytes,
    version: object.etag,
    stream: (begin = 0, end = object.sizeBytes) => streamObject(bucket, object, begin, end),
  };
}

/** Importing this loads the AWS SDK. */
export const s3Storage: Storage = {
  async list(pattern) {
    const [bucket, key] = locate(pattern);
    return (await expandPattern(bucket, key)).map((object) => fileOf(bucket, object));
  },

  async find(path) {
    const [bucket, key] = locate(path);
    const object = key === prefixOf(key) ? undefined : await findObject(bucket, key);
    return object && fileOf(bucket, object);
  },

  join: (folder, name) => prefixOf(folder) + name,
  createFile: async (path, { overwrite }) => createS3File(...locate(path), overwrite),
  createFolder: async (path, options) => createS3Folder(...locate(path), options),
};

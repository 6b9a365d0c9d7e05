import { SerrateError } from '../../core/error.ts';

export interface S3Url {
  bucket: string;
  /** As written: nothing is unescaped. Empty for the whole bucket. */
  key: string;
}

export function parseS3Url(path: string): S3Url {
  const [, bucket, key = ''] = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/is.exec(path) ?? [];
  if (bucket !== undefined) return { bucket, key };
  throw new SerrateError('BAD_OPTION', 'it names no valid bucket. Write s3://bucket/key.', { file: path });
}

/** What the keys in a folder start with. */
export function prefixOf(folderKey: string): string {
  return folderKey === '' || folderKey.endsWith('/') ? folderKey : `${folderKey}/`;
}

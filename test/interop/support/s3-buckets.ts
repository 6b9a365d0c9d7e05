// Buckets on the MinIO that scripts/interop.mjs starts, seen through a client that is not the product's.
import { randomUUID } from 'node:crypto';
import * as s3 from '@aws-sdk/client-s3';

if (!process.env.AWS_ENDPOINT_URL?.startsWith('http://127.0.0.1:')) throw new Error('Run "npm run test:interop".');

export const minioUrl = new URL(process.env.AWS_ENDPOINT_URL);

const PUTS_AT_ONCE = 16;

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
const client = new s3.S3Client({
  endpoint: minioUrl.href,
  region: process.env.AWS_REGION,
  credentials: { accessKeyId: process.env.AWS_ACCESS_KEY_ID, secretAccessKey: process.env.AWS_SECRET_ACCESS_KEY },
  forcePathStyle: true,
});
// The product's child processes must be quiet without it.
delete process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED;

/** A new bucket that holds `objects` (key → content). A public one allows anything to anyone. */
export async function newBucket(objects = {}, { isPublic = false } = {}) {
  const Bucket = `test-${randomUUID()}`;
  await client.send(new s3.CreateBucketCommand({ Bucket }));
  if (isPublic) {
    const Resource = [`arn:aws:s3:::${Bucket}`, `arn:aws:s3:::${Bucket}/*`];
    const Statement = [{ Effect: 'Allow', Principal: '*', Action: 's3:*', Resource }];
    const Policy = JSON.stringify({ Version: '2012-10-17', Statement });
    await client.send(new s3.PutBucketPolicyCommand({ Bucket, Policy }));
  }
  const bucket = {
    url: (key = '') => `s3://${Bucket}/${key}`,
    put: (Key, content) => client.send(new s3.PutObjectCommand({ Bucket, Key, Body: Buffer.from(content) })),
    remove: (Key) => client.send(new s3.DeleteObjectCommand({ Bucket, Key })),
    /** Name → bytes, for the first thousand objects under `prefix`. */
    async contents(prefix = '') {
      const { Contents = [] } = await client.send(new s3.ListObjectsV2Command({ Bucket, Prefix: prefix }));
      const entries = Contents.map(async ({ Key }) => {
        const { Body } = await client.send(new s3.GetObjectCommand({ Bucket, Key }));
        return [Key.slice(prefix.length), Buffer.from(await Body.transformToByteArray())];
      });
      return Object.fromEntries(await Promise.all(entries));
    },
    /** The keys of uploads that were neither completed nor aborted. */
    async unfinished() {
      const keysAt = async (Prefix) => {
        const { Uploads = [] } = await client.send(new s3.ListMultipartUploadsCommand({ Bucket, Prefix }));
        return Uploads.map(({ Key }) => Key);
      };
      // MinIO lists the uploads of every bucket unless it is given a whole key.
      return (await Promise.all([...new Set(await keysAt())].map(keysAt))).flat();
    },
  };
  const entries = Object.entries(objects);
  while (entries.length > 0) await Promise.all(entries.splice(0, PUTS_AT_ONCE).map((entry) => bucket.put(...entry)));
  return bucket;
}

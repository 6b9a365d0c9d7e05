import { setMaxListeners } from 'node:events';
import type { Readable } from 'node:stream';
import { GetObjectCommand } from '@aws-sdk/client-s3';
import { SerrateError } from '../../core/error.ts';
import type { Bucket } from './bucket.ts';
import { statusOf } from './error.ts';
import type { S3Object } from './objects.ts';

/** Takes about as long to arrive from S3 as its request takes to be answered. */
const RANGE_BYTES = 4 << 20;
/** A stream reads further ahead each time that its consumer has to wait, up to 32 MiB. */
const MIN_RANGES_AHEAD = 2;
const MAX_RANGES_AHEAD = 8;
/** The object is gone, has another ETag, or has become shorter. */
const CHANGED_STATUSES = [404, 412, 416];

function changed(file: string, cause?: unknown): SerrateError {
  const message = 'the object changed or was removed while it was read. Read it again once it is complete.';
  return new SerrateError('IO', message, { file }, { cause });
}

/** Drains each answer at once, so that no socket waits on the consumer. A retry asks only for what is still missing. */
function readRange(bucket: Bucket, object: S3Object, begin: number, end: number, signal: AbortSignal): Promise<Buffer> {
  const { key, etag, sizeBytes } = object;
  const file = bucket.urlOf(key);
  const bytes = Buffer.allocUnsafeSlow(end - begin);
  let filled = 0;
  return bucket.request({ action: 'read it', key, isRead: true, signal, progress: () => filled }, async (client) => {
    if (filled === bytes.length) return bytes;
    const range = `${begin + filled}-${end - 1}`;
    const command = new GetObjectCommand({ Bucket: bucket.name, Key: key, Range: `bytes=${range}`, IfMatch: etag });
    const answer = await client.send(command, { abortSignal: signal }).catch((error) => {
      throw CHANGED_STATUSES.includes(statusOf(error) ?? 0) ? changed(file, error) : error;
    });
    const body = answer.Body as Readable;
    try {
      // Not every store honours If-Match, or Range.
      if (answer.ETag?.replaceAll('"', '') !== etag.replaceAll('"', '')) throw changed(file);
      if ((answer.ContentRange ?? `bytes 0-${sizeBytes - 1}/${sizeBytes}`) !== `bytes ${range}/${sizeBytes}`) {
        const message = `the store did not answer with bytes ${range}. Use an endpoint that supports ranged reads.`;
        throw new SerrateError('IO', message, { file });
      }
      for await (const chunk of body) filled += (chunk as Buffer).copy(bytes, filled);
    } finally {
      body.destroy();
    }
    if (filled < bytes.length) throw Object.assign(new Error('the answer ended early'), { code: 'ECONNRESET' });
    return bytes;
  });
}

async function* readRanges(
  read: (begin: number, end: number) => Promise<Buffer>,
  begin: number,
  end: number,
  stop: () => void,
): AsyncGenerator<Uint8Array> {
  const ahead: { bytes: Promise<Buffer>; hasArrived: boolean }[] = [];
  let depth = MIN_RANGES_AHEAD;
  try {
    for (let next = begin; next < end || ahead.length > 0; ) {
      for (; next < end && ahead.length < depth; next += RANGE_BYTES) {
        const range = { bytes: read(next, Math.min(next + RANGE_BYTES, end)), hasArrived: false };
        // A failure is thrown when its turn comes.
        range.bytes.then(() => (range.hasArrived = true)).catch(() => {});
        ahead.push(range);
      }
      const [{ bytes, hasArrived }] = ahead.splice(0, 1);
      if (!hasArrived) depth = Math.min(depth + 1, MAX_RANGES_AHEAD);
      yield await bytes;
    }
  } finally {
    stop();
  }
}

/** The bytes [begin, end) of the version that was found. Leaving cancels every request, even one being waited for. */
export function streamObject(bucket: Bucket, object: S3Object, begin: number, end: number): AsyncIterable<Uint8Array> {
  return {
    [Symbol.asyncIterator]() {
      const requests = new AbortController();
      setMaxListeners(0, requests.signal);
      const read = (from: number, to: number): Promise<Buffer> => readRange(bucket, object, from, to, requests.signal);
      const chunks = readRanges(read, begin, end, () => requests.abort());
      return {
        next: () => chunks.next(),
        return() {
          requests.abort();
          return chunks.return(undefined);
        },
      };
    },
  };
}

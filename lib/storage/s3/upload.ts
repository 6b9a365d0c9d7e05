import { createHash, randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import {
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  type S3Client,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import { SerrateError } from '../../core/error.ts';
import { abortUpload, noteClosed, noteOpen, type UploadTarget } from './abandoned.ts';
import type { Bucket } from './bucket.ts';
import { isUnsupported, statusOf, wantsChecksum } from './error.ts';
import { findObject } from './objects.ts';

/** S3 wants parts of at least 5 MiB and at most 10,000 of them. Doubling every 1,000 covers objects of 5 TB. */
const FIRST_PART_BYTES = 8 << 20;
const PARTS_PER_DOUBLING = 1000;
const MAX_PARTS = 10_000;
/** Cloudflare's R2 wants all parts but the last to be of one size. This one covers 625 GiB. */
const EQUAL_PART_BYTES = 64 << 20;
/** Enough to hide latency, in 40 MiB with the part being filled. */
const PARTS_AT_ONCE = 4;
/** The metadata by which an upload knows its own object, where the answer to its completion was lost. */
const MARK = 'serrate-upload';

/** Buckets that have refused a part with no checksum. */
const wantingMd5 = new WeakSet<Bucket>();

interface Started {
  target: UploadTarget;
  mark: string;
  hasEqualParts: boolean;
}

async function startUpload(client: S3Client, where: { Bucket: string; Key: string }): Promise<Started> {
  const mark = randomUUID();
  const hasChecksums = (await client.config.requestChecksumCalculation()) === 'WHEN_SUPPORTED';
  const input = {
    ...where,
    Metadata: { [MARK]: mark },
    ChecksumAlgorithm: hasChecksums ? ('CRC32' as const) : undefined,
  };
  const command = new CreateMultipartUploadCommand(input);
  let hasEqualParts = false;
  command.middlewareStack.add(
    (next) => async (call) => {
      const result = await next(call);
      const [{ hostname }, { headers }] = [Object(call.request), Object(result.response)];
      hasEqualParts = hostname.endsWith('.r2.cloudflarestorage.com') || headers.server === 'cloudflare';
      return result;
    },
    { step: 'build' },
  );
  const { UploadId } = await client.send(command);
  return { target: { ...where, UploadId }, mark, hasEqualParts };
}

/** A multipart upload, of which readers see nothing until `publish`. One call at a time, but for `abort`. */
export class Upload {
  readonly key: string;
  readonly id: string | undefined;
  /** Whether its object exists. That is unknown where the store could not be reached after it was asked to publish. */
  state: 'unpublished' | 'published' | 'unknown' = 'unpublished';
  readonly #bucket: Bucket;
  readonly #target: UploadTarget;
  readonly #mark: string;
  readonly #hasEqualParts: boolean;
  readonly #requests = new AbortController();
  readonly #parts: CompletedPart[] = [];
  /** These never reject: the first failure aborts `#requests`, and is its reason. */
  readonly #sending: Promise<void>[] = [];
  #filling: Buffer | undefined;
  #filled = 0;
  #isOver = false;

  private constructor(bucket: Bucket, { target, mark, hasEqualParts }: Started) {
    this.key = target.Key;
    this.id = target.UploadId;
    this.#bucket = bucket;
    this.#target = target;
    this.#mark = mark;
    this.#hasEqualParts = hasEqualParts;
    setMaxListeners(0, this.#requests.signal);
    noteOpen(bucket, target);
  }

  /** Fails at once where writing is not allowed. */
  static async start(bucket: Bucket, key: string): Promise<Upload> {
    const where = { Bucket: bucket.name, Key: key };
    return new Upload(
      bucket,
      await bucket.request({ action: 'write it', key }, (client) => startUpload(client, where)),
    );
  }

  async write(bytes: Uint8Array): Promise<void> {
    this.#requests.signal.throwIfAborted();
    for (let at = 0; at < bytes.length; ) {
      this.#filling ??= Buffer.allocUnsafe(this.#nextPartBytes());
      const chunk = bytes.subarray(at, at + this.#filling.length - this.#filled);
      this.#filling.set(chunk, this.#filled);
      this.#filled += chunk.length;
      at += chunk.length;
      if (this.#filled === this.#filling.length) await this.#sendPart();
    }
  }

  /** Ends the writing. The store then holds every byte. */
  async finish(): Promise<void> {
    if (this.#filled > 0 || this.#parts.length === 0) await this.#sendPart();
    await Promise.all(this.#sending);
    this.#requests.signal.throwIfAborted();
  }

  /** After `finish`, makes the object appear, all at once. Given `ifTaken`, it throws that rather than replace one. */
  async publish(ifTaken?: SerrateError): Promise<void> {
    try {
      await (ifTaken ? this.#completeIfFree(ifTaken) : this.#complete());
    } catch (error) {
      // First, so that a request that is still on its way cannot publish it after the check below.
      await this.abort();
      const object = await findObject(this.#bucket, this.key).catch(() => {
        if (statusOf(error) !== 403) this.state = 'unknown';
      });
      if (object?.metadata?.[MARK] !== this.#mark) throw (statusOf(error) === 412 && ifTaken) || error;
    }
    this.state = 'published';
    this.#isOver = true;
    noteClosed(this.#target);
  }

  /** Never throws, and does nothing after `publish`. */
  async abort(): Promise<void> {
    if (this.#isOver) return;
    this.#isOver = true;
    const file = this.#bucket.urlOf(this.key);
    this.#requests.abort(new SerrateError('IO', 'the upload was aborted. Start it again.', { file }));
    await Promise.all(this.#sending);
    await abortUpload(this.#bucket, this.#target);
  }

  async #complete(condition: { IfNoneMatch?: string } = {}): Promise<void> {
    const input = { ...this.#target, ...condition, MultipartUpload: { Parts: this.#parts } };
    await this.#bucket.request({ action: 'write it', key: this.key }, (client) =>
      client.send(new CompleteMultipartUploadCommand(input)),
    );
  }

  /** Where the store knows no conditions, it checks for the object first. The caller's claim keeps others out. */
  async #completeIfFree(ifTaken: SerrateError): Promise<void> {
    try {
      await this.#complete({ IfNoneMatch: '*' });
    } catch (error) {
      if (!isUnsupported(error)) throw error;
      if (await findObject(this.#bucket, this.key)) throw ifTaken;
      await this.#complete();
    }
  }

  #nextPartBytes(): number {
    if (this.#parts.length === MAX_PARTS) {
      const message = `it needs over ${MAX_PARTS} parts, which the store does not take. Write it in shards.`;
      throw new SerrateError('LIMIT', message, { file: this.#bucket.urlOf(this.key) });
    }
    if (this.#hasEqualParts) return EQUAL_PART_BYTES;
    return FIRST_PART_BYTES * 2 ** Math.floor(this.#parts.length / PARTS_PER_DOUBLING);
  }

  async #sendPart(): Promise<void> {
    const { signal } = this.#requests;
    if (this.#sending.length === PARTS_AT_ONCE) await this.#sending.shift();
    signal.throwIfAborted();
    const part: CompletedPart = { PartNumber: this.#parts.length + 1 };
    const body = this.#filling?.subarray(0, this.#filled) ?? Buffer.alloc(0);
    const input = { ...this.#target, PartNumber: part.PartNumber, Body: body };
    this.#parts.push(part);
    this.#filling = undefined;
    this.#filled = 0;
    const sent = this.#bucket.request({ action: 'write it', key: this.key, signal }, async (client) => {
      const send = async (hasMd5: boolean): Promise<void> => {
        const ContentMD5 = hasMd5 ? createHash('md5').update(body).digest('base64') : undefined;
        const answer = await client.send(new UploadPartCommand({ ...input, ContentMD5 }), { abortSignal: signal });
        part.ETag = answer.ETag;
        if ((await client.config.requestChecksumCalculation()) === 'WHEN_SUPPORTED')
          part.ChecksumCRC32 = answer.ChecksumCRC32;
      };
      await send(wantingMd5.has(this.#bucket)).catch((error) => {
        if (!wantsChecksum(error)) throw error;
        wantingMd5.add(this.#bucket);
        return send(true);
      });
    });
    this.#sending.push(sent.catch((error) => this.#requests.abort(error)));
  }
}

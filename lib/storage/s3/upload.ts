import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import { SerrateError, warn } from '../../error.ts';
import { existsAlready } from '../refusals.ts';
import type { Bucket } from './bucket.ts';
import { statusOf } from './error.ts';
import { findObject } from './objects.ts';

/** S3 wants parts of at least 5 MiB and at most 10,000 of them. Doubling every 1,000 covers objects of 5 TB. */
const FIRST_PART_BYTES = 8 << 20;
const PARTS_PER_DOUBLING = 1000;
/** Enough to hide latency, in 40 MiB with the part being filled. */
const PARTS_AT_ONCE = 4;
/** The metadata by which an upload knows its own object, where the answer to its completion was lost. */
const MARK = 'serrate-upload';

/** A multipart upload, of which readers see nothing until `publish`. One call at a time, but for `abort`. */
export class Upload {
  readonly key: string;
  readonly #bucket: Bucket;
  readonly #target: { Bucket: string; Key: string; UploadId: string | undefined };
  readonly #mark: string;
  readonly #requests = new AbortController();
  readonly #parts: CompletedPart[] = [];
  /** These never reject: the first failure aborts `#requests`, and is its reason. */
  readonly #sending: Promise<void>[] = [];
  #filling: Buffer | undefined;
  #filled = 0;
  #isOver = false;

  private constructor(bucket: Bucket, key: string, id: string | undefined, mark: string) {
    this.key = key;
    this.#bucket = bucket;
    this.#target = { Bucket: bucket.name, Key: key, UploadId: id };
    this.#mark = mark;
    setMaxListeners(0, this.#requests.signal);
  }

  /** Fails at once where writing is not allowed. */
  static async start(bucket: Bucket, key: string): Promise<Upload> {
    const mark = randomUUID();
    const { UploadId } = await bucket.request({ action: 'write it', key }, (client) =>
      client.send(new CreateMultipartUploadCommand({ Bucket: bucket.name, Key: key, Metadata: { [MARK]: mark } })),
    );
    return new Upload(bucket, key, UploadId, mark);
  }

  async write(bytes: Uint8Array): Promise<void> {
    this.#requests.signal.throwIfAborted();
    for (let at = 0; at < bytes.length; ) {
      this.#filling ??= Buffer.allocUnsafe(FIRST_PART_BYTES * 2 ** Math.floor(this.#parts.length / PARTS_PER_DOUBLING));
      const piece = bytes.subarray(at, at + this.#filling.length - this.#filled);
      this.#filling.set(piece, this.#filled);
      this.#filled += piece.length;
      at += piece.length;
      if (this.#filled === this.#filling.length) await this.#sendPart();
    }
  }

  /** Ends the writing. The store then holds every byte. */
  async finish(): Promise<void> {
    if (this.#filled > 0 || this.#parts.length === 0) await this.#sendPart();
    await Promise.all(this.#sending);
    this.#requests.signal.throwIfAborted();
  }

  /** After `finish`, makes the object appear, all at once. */
  async publish(overwrite: boolean): Promise<void> {
    const condition = overwrite ? {} : { IfNoneMatch: '*' };
    const input = { ...this.#target, ...condition, MultipartUpload: { Parts: this.#parts } };
    try {
      await this.#bucket.request({ action: 'write it', key: this.key }, (client) =>
        client.send(new CompleteMultipartUploadCommand(input)),
      );
    } catch (error) {
      const object = await findObject(this.#bucket, this.key).catch(() => undefined);
      if (object?.metadata?.[MARK] !== this.#mark) {
        throw statusOf(error) === 412 ? existsAlready(this.#bucket.urlOf(this.key)) : error;
      }
    }
    this.#isOver = true;
  }

  /** Never throws, and does nothing after `publish`. */
  async abort(): Promise<void> {
    if (this.#isOver) return;
    this.#isOver = true;
    const file = this.#bucket.urlOf(this.key);
    this.#requests.abort(new SerrateError('IO', 'the upload was aborted. Start it again.', { file }));
    await Promise.all(this.#sending);
    try {
      await this.#bucket.request({ action: 'discard its unfinished upload', key: this.key }, (client) =>
        client.send(new AbortMultipartUploadCommand(this.#target)),
      );
    } catch (error) {
      if (statusOf(error) !== 404) warn(`${(error as Error).message} Its parts take up space until it is aborted.`);
    }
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
      part.ETag = (await client.send(new UploadPartCommand(input), { abortSignal: signal })).ETag;
    });
    this.#sending.push(sent.catch((error) => this.#requests.abort(error)));
  }
}

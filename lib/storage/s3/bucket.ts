import { setTimeout as sleep } from 'node:timers/promises';
import type { S3Client } from '@aws-sdk/client-s3';
import { createClient } from './client.ts';
import { isPassing, regionNamedBy, wordFailure } from './error.ts';

/** With the pauses below, this outlasts an outage of about ten seconds. AWS_MAX_ATTEMPTS overrides it. */
const ATTEMPTS = 8;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10_000;

export interface Errand {
  /** Completes "cannot …". */
  action: string;
  key: string;
  signal?: AbortSignal;
  /** Attempts are counted afresh whenever this has grown. */
  progress?(): number;
}

/** The only way to the store: it retries what may pass, follows the bucket to its region, and words what fails. */
export class Bucket {
  static #opened = { settings: '', buckets: new Map<string, Bucket>() };

  readonly name: string;
  readonly #attempts = Number(process.env.AWS_MAX_ATTEMPTS) || ATTEMPTS;
  #client: Promise<S3Client> | undefined;

  private constructor(name: string) {
    this.name = name;
  }

  /** Connections and credentials are shared for as long as the settings stay the same, and forgotten after that. */
  static open(name: string): Bucket {
    const variables = Object.entries(process.env).filter(([variable]) => /^(AWS|SERRATE_TEST_STALL)_/.test(variable));
    const settings = JSON.stringify(variables.sort());
    if (settings !== Bucket.#opened.settings) Bucket.#opened = { settings, buckets: new Map() };
    const { buckets } = Bucket.#opened;
    const bucket = buckets.get(name) ?? new Bucket(name);
    buckets.set(name, bucket);
    return bucket;
  }

  urlOf(key: string): string {
    return `s3://${this.name}/${key}`;
  }

  /** `attempt` must be safe to repeat. */
  async request<T>(errand: Errand, attempt: (client: S3Client) => Promise<T>): Promise<T> {
    const { action, key, signal, progress } = errand;
    let hasMoved = false;
    for (let failures = 0; ; ) {
      const before = progress?.();
      this.#client ??= createClient();
      const client = this.#client;
      try {
        return await attempt(await client);
      } catch (error) {
        signal?.throwIfAborted();
        const region = regionNamedBy(error);
        if (!hasMoved && region !== undefined && region !== (await (await client).config.region())) {
          if (this.#client === client) this.#client = createClient(region);
          hasMoved = true;
          continue;
        }
        failures = progress?.() === before ? failures + 1 : 0;
        if (!isPassing(error) || failures >= this.#attempts)
          throw wordFailure(error, action, this.urlOf(key), failures);
        // Random, so that ranks that failed together do not return together.
        const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
        await sleep(pauseMs, undefined, { signal });
      }
    }
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { S3Client } from '@aws-sdk/client-s3';
import { createClient, type Route } from './client.ts';
import {
  hasCredentialService,
  isTransient,
  lacksCredentials,
  regionNamedBy,
  requiresCredentials,
  toSerrateError,
  wantsVirtualHost,
} from './error.ts';

/** With the pauses below, this outlasts an outage of about ten seconds. AWS_MAX_ATTEMPTS overrides it. */
const ATTEMPTS = 8;
/** An instance's credential service may be slow, but on most machines it is simply not there. */
const ATTEMPTS_AT_UNKNOWN_SERVICE = 3;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10_000;
/** The SDK's own. It doubles with each failure. */
const FIRST_CREDENTIAL_WAIT_MS = 1000;
const LONGEST_CREDENTIAL_WAIT_MS = 8000;
/** The variables that decide how a bucket is reached. */
export const AWS_VARIABLE = /^AWS_/;

export interface RequestOptions {
  /** Completes "cannot …". */
  action: string;
  key: string;
  /** The request only reads, which a public bucket allows with no credentials. */
  isRead?: boolean;
  signal?: AbortSignal;
  /** Such as the bytes received. The count of attempts restarts whenever it has grown. */
  progress?(): number;
}

type Attempt<T> = (client: S3Client) => Promise<T>;

interface Connection {
  route: Route;
  signed?: Promise<S3Client>;
  unsigned?: Promise<S3Client>;
}

function signedClient(connection: Connection): Promise<S3Client> {
  connection.signed ??= createClient(connection.route, true);
  return connection.signed;
}

/** Random, so that ranks that failed together do not return together. */
export function pause(failures: number, signal?: AbortSignal): Promise<void> {
  const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
  return sleep(pauseMs, undefined, { signal });
}

/** Makes every request to a bucket: it retries transient failures, finds the region, and throws SerrateErrors. */
export class Bucket {
  static #opened = { settings: '', buckets: new Map<string, Bucket>() };

  readonly name: string;
  /** The variables as they were when it was opened. */
  readonly settings: NodeJS.ProcessEnv;
  readonly #attempts = Number(process.env.AWS_MAX_ATTEMPTS) || ATTEMPTS;
  #connection: Connection = { route: { credentialWaitMs: FIRST_CREDENTIAL_WAIT_MS } };
  #hadCredentials = false;
  #isPublic = false;

  private constructor(name: string, settings: NodeJS.ProcessEnv) {
    this.name = name;
    this.settings = settings;
  }

  /** Connections and credentials are shared for as long as the settings stay the same, and forgotten after that. */
  static open(name: string): Bucket {
    const variables = Object.entries(process.env).filter(([variable]) => AWS_VARIABLE.test(variable));
    const settings = JSON.stringify(variables.sort());
    if (settings !== Bucket.#opened.settings) Bucket.#opened = { settings, buckets: new Map() };
    const { buckets } = Bucket.#opened;
    const bucket = buckets.get(name) ?? new Bucket(name, Object.fromEntries(variables));
    buckets.set(name, bucket);
    return bucket;
  }

  urlOf(key: string): string {
    return `s3://${this.name}/${key}`;
  }

  /** The prefix to ask for in a listing. A directory bucket, known by its name, takes only whole folders. */
  listable(prefix: string): string {
    return /--xa?-s3$/.test(this.name) ? prefix.slice(0, prefix.lastIndexOf('/') + 1) : prefix;
  }

  /** `attempt` must be safe to repeat. */
  async request<T>(options: RequestOptions, attempt: Attempt<T>): Promise<T> {
    const { action, key, isRead, signal, progress } = options;
    let hasMoved = false;
    for (let failures = 0; ; ) {
      const before = progress?.();
      const connection = this.#connection;
      const { route } = connection;
      try {
        return await (isRead ? this.#read(connection, attempt) : this.#signed(connection, attempt));
      } catch (error) {
        signal?.throwIfAborted();
        if (wantsVirtualHost(error) && !route.isVirtualHost) {
          this.#reroute(connection, { isVirtualHost: true });
          continue;
        }
        const region = regionNamedBy(error);
        if (!hasMoved && region !== undefined && region !== (await (await signedClient(connection)).config.region())) {
          this.#reroute(connection, { region });
          hasMoved = true;
          continue;
        }
        failures = progress?.() === before ? failures + 1 : 0;
        const attempts = lacksCredentials(error) ? this.#credentialAttempts() : isTransient(error) ? this.#attempts : 0;
        if (failures >= attempts) throw toSerrateError(error, action, this.urlOf(key), failures);
        if (lacksCredentials(error))
          this.#reroute(connection, {
            credentialWaitMs: Math.min(2 * route.credentialWaitMs, LONGEST_CREDENTIAL_WAIT_MS),
          });
        await pause(failures, signal);
      }
    }
  }

  /** Changes the route, unless another request that failed on the same connection already has. */
  #reroute(failed: Connection, change: Partial<Route>): void {
    if (this.#connection === failed) this.#connection = { route: { ...failed.route, ...change } };
  }

  #credentialAttempts(): number {
    if (this.#hadCredentials || hasCredentialService()) return this.#attempts;
    const mayBeInstance = ['', 'false'].includes(this.settings.AWS_EC2_METADATA_DISABLED ?? '');
    return mayBeInstance ? Math.min(this.#attempts, ATTEMPTS_AT_UNKNOWN_SERVICE) : 1;
  }

  async #signed<T>(connection: Connection, attempt: Attempt<T>): Promise<T> {
    const result = await attempt(await signedClient(connection));
    this.#hadCredentials = true;
    return result;
  }

  /** With no credentials it asks unsigned, and goes on that way for as long as the store answers. */
  async #read<T>(connection: Connection, attempt: Attempt<T>): Promise<T> {
    let credentialError: unknown;
    if (!this.#isPublic) {
      try {
        return await this.#signed(connection, attempt);
      } catch (error) {
        if (!lacksCredentials(error) || this.#hadCredentials) throw error;
        credentialError = error;
      }
    }
    try {
      connection.unsigned ??= createClient(connection.route, false);
      const result = await attempt(await connection.unsigned);
      this.#isPublic = true;
      return result;
    } catch (error) {
      if (!requiresCredentials(error)) throw error;
      this.#isPublic = false;
      if (credentialError !== undefined) throw credentialError;
      return this.#signed(connection, attempt);
    }
  }
}

import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { SerrateError } from '../../core/error.ts';
import { isDenial, isLostSession, isThrottling, isTransient, reasonOf, ServiceError } from './error.ts';
import type { TablePath } from './path.ts';
import { type Request, send } from './request.ts';
import { type Keys, readSettings, type Settings } from './settings.ts';

/** Failures in a row. They take about ten seconds, or for a busy quota about eight minutes. */
const [MOST_ATTEMPTS, MOST_THROTTLED_ATTEMPTS] = [8, 70];
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [100, 10_000];
const HOST = /^([\w.-]+|\[[\da-f:]+\])(:\d+)?(\/[\w./-]*)?$/i;

/** The requests for one table. Its errors have no `cause`, as that could hold a token. */
export class TableClient {
  readonly path: TablePath;

  readonly #settings: Settings;
  readonly #signal: AbortSignal | undefined;
  readonly #secrets = new Set<string>();
  #keys: Keys;
  #tunnel: URL | undefined;

  private constructor(path: TablePath, settings: Settings, signal: AbortSignal | undefined) {
    this.path = path;
    this.#settings = settings;
    this.#signal = signal;
    this.#keys = settings.keys;
    this.#tunnel = settings.tunnel;
  }

  /** The signal ends every request and pause. */
  static async open(path: TablePath, signal?: AbortSignal): Promise<TableClient> {
    return new TableClient(path, await readSettings(path.file), signal);
  }

  /** One attempt at the table's own resource on the endpoint. */
  async askCatalog(query: Request['query']): Promise<string> {
    const { project, schema, table } = this.path;
    const steps = ['projects', project, 'tables', table];
    return text(
      await this.#send(this.#settings.endpoint, { steps, query: { ...query, ...(schema && { curr_schema: schema }) } }),
    );
  }

  /** One attempt at the Storage API. The steps are those below the table. */
  async askStorage(request: Request): Promise<IncomingMessage> {
    const { project, schema = 'default', table } = this.path;
    this.#tunnel ??= await this.#findTunnel();
    return this.#send(this.#tunnel, {
      ...request,
      steps: ['api', 'storage', 'v1', 'projects', project, 'schemas', schema, 'tables', table, ...request.steps],
      query: { ...request.query, quotaName: this.#settings.quota },
    });
  }

  /** `action` completes "cannot …". */
  async retrying<T>(action: string, attempt: (failures: number) => Promise<T>): Promise<T> {
    for (let failures = 0; ; ) {
      try {
        return await attempt(failures);
      } catch (error) {
        await this.recover(error, ++failures, action);
      }
    }
  }

  /** After so many failures in a row, waits until another attempt is due, or throws. A lost session is INCOMPATIBLE. */
  async recover(error: unknown, failures: number, action: string): Promise<void> {
    this.#signal?.throwIfAborted();
    if (isTransient(error) && failures < (isThrottling(error) ? MOST_THROTTLED_ATTEMPTS : MOST_ATTEMPTS))
      return this.pause(failures);
    throw this.explain(error, action, failures);
  }

  explain(error: unknown, action: string, attempts = 1): SerrateError {
    if (error instanceof SerrateError) return error;
    const message = `cannot ${action}: ${reasonOf(error, attempts, this.#secrets)}`;
    return new SerrateError(isLostSession(error) ? 'INCOMPATIBLE' : 'IO', message, { file: this.path.file });
  }

  /** Longer each time, from 1. Ranks that were refused together do not come back together. */
  pause(time: number, longestMs = LONGEST_PAUSE_MS): Promise<void> {
    const ms = Math.min(FIRST_PAUSE_MS * 2 ** (time - 1), longestMs) * (0.5 + Math.random() / 2);
    return sleep(ms, undefined, { signal: this.#signal });
  }

  /** The answer is a bare host, which gets the endpoint's scheme. */
  async #findTunnel(): Promise<URL> {
    const { endpoint, quota } = this.#settings;
    const request = { steps: ['projects', this.path.project, 'tunnel'], query: { service: '', quotaName: quota } };
    const host = (await text(await this.#send(endpoint, request))).trim();
    if (HOST.test(host) && URL.canParse(`${endpoint.protocol}//${host}`))
      return new URL(`${endpoint.protocol}//${host}`);
    const message = 'the endpoint named no storage host. Check it, or set ODPS_TUNNEL_ENDPOINT.';
    throw new SerrateError('IO', message, { file: this.path.file });
  }

  /** Temporary keys are replaced while a job runs. A file that is half written leaves the last ones in use. */
  async #currentKeys(): Promise<Keys> {
    const now = await readSettings(this.path.file).catch(() => undefined);
    if (now?.endpoint.href === this.#settings.endpoint.href) this.#keys = now.keys;
    for (const secret of [this.#keys.secret, this.#keys.token]) if (secret) this.#secrets.add(secret);
    return this.#keys;
  }

  async #send(base: URL, given: Request): Promise<IncomingMessage> {
    const request = { ...given, query: { ...given.query, curr_project: this.path.project } };
    const keys = await this.#currentKeys();
    const response = await send(base, request, keys, this.#signal);
    const { statusCode = 0 } = response;
    if (statusCode < 300) return response;
    const error = new ServiceError(statusCode, await text(response));
    if (isDenial(error) && !isDeepStrictEqual(keys, await this.#currentKeys())) return this.#send(base, given);
    throw error;
  }
}

import { createHash } from 'node:crypto';
import type { Table } from 'apache-arrow';
import * as serrate from '../../index.ts';
import { runtimeOf } from '../../jobs/encoder/encoder.ts';
import { readPath } from '../../storage/contents.ts';
import { MANIFEST } from '../../storage/manifest.ts';
import { storageOf } from '../../storage/storage.ts';
import { mapSpecPaths, readSpec } from '../spec-flag.ts';
import { copiedBatch, type Reply } from './batch-reply.ts';
import { adoptEnvironment, seenFrom } from './caller-paths.ts';
import type { Connection } from './connection.ts';
import { type Dataset, openDataset, threadsForOneOf } from './dataset.ts';
import type { WorkerInfo } from './dealt-pass.ts';
import { type Holds, heldValue } from './holds.ts';
import { Reader } from './reader.ts';

/** More rows than this are encoded off the event loop, which may be serving a pass. */
const MOST_SYNC_ROWS = 1024;

/** A value that JSON cannot hold, and its place among the arguments. A frame's bytes follow the request. */
type Patch = [path: (string | number)[], kind: keyof typeof VALUES | 'frame' | 'stream', text: string];

const VALUES = {
  bigint: BigInt,
  number: Number,
  bytes: (text: string) => Buffer.from(text, 'base64'),
  date: (text: string) => new Date(Number(text)),
  held: (text: string) => heldValue(Number(text)),
};

interface Request {
  call: string;
  args: Record<string, unknown>;
  patches: Patch[];
  environment?: Record<string, string>;
}

/** What every call that opens files brings: the caller's working folder, and how many ranks share its machine. */
interface FileArguments<Options> {
  folder: string;
  ranks: number;
  options: Options;
}

type WithEncoder<Args = object> = Args & { encoder: serrate.Encoder };

/** The connections whose calls are running, the latest last. */
const callers = new Set<Connection>();

/** Sends it to the latest call. Tracking which call it came from would slow every promise down. */
export function passWarningOn(message: string): void {
  const connection = [...callers].findLast(({ closed }) => !closed.aborted);
  if (connection === undefined) console.error(`serrate: warning: ${message}`);
  else connection.send({ warning: message });
}

/** Tells whether a folder still holds the same encoder. */
async function digestOfFolder(path: string): Promise<string> {
  const manifest = await readPath((await storageOf(path)).join(path, MANIFEST));
  return createHash('sha256').update(manifest).digest('base64url');
}

/** Answers one connection's requests, in order. A pass or a writer lasts as long as its connection. */
export class Calls {
  readonly #connection: Connection;
  readonly #holds: Holds;
  #reader: Reader | undefined;
  #writer: serrate.Writer | undefined;

  constructor(connection: Connection, holds: Holds) {
    this.#connection = connection;
    this.#holds = holds;
  }

  async answerAll(): Promise<void> {
    const connection = this.#connection;
    // A call may be waiting for its source, and must then be stopped from here.
    const tidy = (): Promise<unknown> => {
      const [reader, writer] = [this.#reader, this.#writer];
      this.#reader = undefined;
      return Promise.allSettled([reader?.leave(), writer?.abort()]);
    };
    connection.whenClosed().then(tidy);
    try {
      while (await this.#answer((await connection.receive()) as Request));
    } finally {
      await tidy();
    }
  }

  /** False after a failure, as bytes of the request may be unread. */
  async #answer({ call, args, patches, environment }: Request): Promise<boolean> {
    const connection = this.#connection;
    if (call === 'drop') {
      this.#holds.drop(args.id as number);
      return true;
    }
    callers.add(connection);
    const outcome = await (async (): Promise<Reply> => {
      if (environment) adoptEnvironment(environment);
      for (const patch of patches) await this.#patch(args, patch);
      return this.#calls[call](args as never);
    })().catch((error) => ({ error }));
    // Warnings are emitted a tick late, and must come first.
    await new Promise(process.nextTick);
    callers.delete(connection);
    if ('error' in outcome) connection.fail(outcome.error);
    else connection.send({ result: outcome.result ?? null }, outcome.bodies, outcome.onSent);
    return !('error' in outcome);
  }

  async #patch(args: object, [path, kind, text]: Patch): Promise<void> {
    const holder = path.slice(0, -1).reduce((within, step) => Reflect.get(within, step), args);
    const value =
      kind === 'frame'
        ? await this.#connection.receiveTable()
        : kind === 'stream'
          ? (await this.#connection.receiveStream()).batches
          : VALUES[kind](text);
    Reflect.set(holder, path[path.length - 1], value);
  }

  #held(encoder: serrate.Encoder, digest?: string): Reply {
    if (this.#connection.closed.aborted) {
      encoder.close();
      return {};
    }
    const { spec, tableSizes } = encoder;
    return { result: { id: this.#holds.add(encoder), spec, tableSizes, digest } };
  }

  readonly #calls: Record<string, (args: never) => Reply | Promise<Reply>> = {
    hold: ({ id }: { id: number }) => ({ result: this.#holds.hold(id) }),
    upload: ({ frame }: { frame: Table }) => ({ result: { id: this.#holds.add(frame) } }),

    fit: async (args: FileArguments<serrate.FitOptions> & { spec: string | serrate.Spec; source: serrate.Source }) => {
      const { spec, source, folder, ranks, options } = args;
      const isPreset = typeof spec === 'string' && Object.hasOwn(serrate.presets, spec);
      if (typeof spec !== 'string') mapSpecPaths(spec, (path) => seenFrom(folder, path));
      const read = typeof spec === 'string' ? await readSpec(isPreset ? spec : seenFrom(folder, spec)) : spec;
      const encoder = await serrate.fit(read, seenFrom(folder, source), {
        threads: threadsForOneOf(ranks),
        ...options,
        index: seenFrom(folder, options.index),
        signal: this.#connection.closed,
        onProgress: (progress) => this.#connection.send({ progress }),
      });
      return this.#held(encoder);
    },
    load: async ({ path, folder, ranks, options }: FileArguments<serrate.EncoderOptions> & { path: string }) => {
      const encoder = await serrate.loadEncoder(seenFrom(folder, path), {
        threads: threadsForOneOf(ranks),
        ...options,
      });
      return this.#held(encoder, await digestOfFolder(seenFrom(folder, path)));
    },
    save: async ({
      encoder,
      path,
      folder,
      options,
    }: WithEncoder<FileArguments<{ overwrite: boolean }> & { path: string }>) => {
      await encoder.save(seenFrom(folder, path), options);
      return { result: await digestOfFolder(seenFrom(folder, path)) };
    },
    encode: async ({ encoder, rows, options }: WithEncoder<{ rows: object; options: serrate.EncodeOptions }>) => {
      const isSmall = (Reflect.get(Object(rows), Array.isArray(rows) ? 'length' : 'numRows') ?? 1) <= MOST_SYNC_ROWS;
      return copiedBatch(isSmall ? encoder.encodeSync(rows, options) : await encoder.encode(rows, options));
    },
    decode: ({ encoder, feature, ids }: WithEncoder<{ feature: string; ids: number[] }>) => ({
      result: encoder
        .decode(feature, ids)
        .map((key) => (key instanceof Uint8Array ? [Buffer.from(key).toString('base64')] : key)),
    }),
    inspect: ({ encoder, options }: WithEncoder<{ options: { top: number } }>) => ({
      result: encoder.inspect(options),
    }),

    countSteps: async (dataset: Dataset) => {
      const open = await openDataset({ ...dataset, options: { ...dataset.options, signal: this.#connection.closed } });
      return { result: await open().countSteps() };
    },
    join: async ({
      key,
      workerInfo,
      canMap,
      ...dataset
    }: Dataset & { key: string; workerInfo: WorkerInfo; canMap: boolean }) => {
      this.#reader = await Reader.join(dataset, key, workerInfo, canMap);
      // Python may have the GPU's memory mapped until it disconnects.
      runtimeOf(dataset.encoder).use(() => this.#connection.whenClosed());
      return {};
    },
    next: () => this.#reader?.next() ?? {},

    openWriter: async ({ path, folder, ranks, options }: FileArguments<serrate.WriterOptions> & { path: string }) => {
      this.#writer = await serrate.openWriter(seenFrom(folder, path), {
        threads: threadsForOneOf(ranks),
        ...options,
        index: seenFrom(folder, options.index),
      });
      return {};
    },
    write: async ({ frame }: { frame: Table }) => ({ result: await this.#writer?.write(frame) }),
    closeWriter: async () => ({ result: await this.#writer?.close() }),
    abortWriter: async () => ({ result: await this.#writer?.abort() }),
  };
}

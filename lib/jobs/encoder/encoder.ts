import type { z } from 'zod';
import type { Buffers } from '../../batch/buffers.ts';
import type { DeviceBatch } from '../../batch/device.ts';
import type { Batch } from '../../batch/types.ts';
import { SerrateError } from '../../core/error.ts';
import { readOptions } from '../../core/validation.ts';
import { type Model, tableSizeOf } from '../../plan/model.ts';
import { namedFeatures, withoutImplied } from '../../spec/edge-features.ts';
import type { StatedSpec } from '../../spec/schema.ts';
import type { Source } from '../../spec/source.ts';
import { type Loader, SourceLoader } from '../loader/loader.ts';
import { type BatchesOptions, type EncodeOptions, type ProfileOptions, schemas } from '../options.ts';
import { profile } from '../profile/profile.ts';
import type { Profile } from '../profile/types.ts';
import { saveModel } from '../store/save.ts';
import { decode, type Key } from './decode.ts';
import { encodeAsync, encodeSync, type Rows } from './encode.ts';
import { type Inspection, inspect } from './inspect.ts';
import type { Runtime } from './runtime.ts';
import { StepCounter } from './step-counter.ts';

type OnDevice = { output: 'device' };

/** A spec with everything that was fitted for it. It never changes, and serves any number of calls at once. */
export interface Encoder {
  /** With its defaults written out. */
  readonly spec: StatedSpec;
  /** `cpu` or `cuda:N`. Under `auto` it is `cpu` until a call asks for device output. */
  readonly device: string;
  /** Embedding rows for each sparse feature, except an `identity` of no stated size. */
  readonly tableSizes: Readonly<Record<string, number>>;

  /** All the rows as one batch, off the event loop. Arrow buffers are borrowed until it settles. */
  encode(rows: Rows, options: EncodeOptions & OnDevice): Promise<DeviceBatch>;
  encode(rows: Rows, options?: EncodeOptions): Promise<Batch>;
  /** The same on this thread, which is faster for small requests. */
  encodeSync(rows: Rows, options: EncodeOptions & OnDevice): DeviceBatch;
  encodeSync(rows: Rows, options?: EncodeOptions): Batch;
  batches(source: Source, options: BatchesOptions & OnDevice): Loader<DeviceBatch>;
  batches(source: Source, options?: BatchesOptions): Loader;
  /** The key of each id; null for one that stands for no single key. */
  decode(feature: string, ids: ArrayLike<number | bigint>): Key[];
  /** `top` is how many of each vocabulary's most common keys to list; default 10. */
  inspect(options?: { top?: number }): Inspection;
  /** Reads the source once, and puts each feature's rates and distribution beside those of the fit. */
  profile(source: Source, options?: ProfileOptions): Promise<Profile>;
  save(folder: string, options?: { overwrite?: boolean }): Promise<void>;
  /** Frees the tables without waiting for the garbage collector. Work under way finishes. */
  close(): void;
}

const runtimes = new WeakMap<Encoder, Runtime>();

export function runtimeOf(encoder: Encoder): Runtime {
  const runtime = runtimes.get(encoder);
  if (runtime === undefined)
    throw new SerrateError('BAD_OPTION', 'expected an Encoder. Get one from fit or loadEncoder.');
  runtime.checkOpen();
  return runtime;
}

export function modelOf(encoder: Encoder): Model {
  return runtimeOf(encoder).model;
}

function tableSizesOf(model: Model): Record<string, number> {
  const sizes = [
    ...(model.spec.edges?.tables ?? []).map(({ name, size }) => [name, size]),
    ...namedFeatures(model.spec).map((feature) => [feature.name, tableSizeOf(model, feature)]),
  ];
  return Object.fromEntries(
    Object.entries(Object.fromEntries(sizes)).filter(([, size]) => size !== undefined),
  ) as Record<string, number>;
}

function read<T extends Pick<EncodeOptions, 'features' | 'debug' | 'output'>>(
  { model }: Runtime,
  schema: z.ZodType<T>,
  options: unknown,
): T {
  const settings = readOptions(schema, options);
  const stray = model.spec.edges && (settings.features ? 'features' : settings.debug && 'debug');
  if (stray) throw new SerrateError('BAD_OPTION', `options.${stray}: does not apply to "edges". Remove it.`);
  if (settings.debug && settings.output === 'device') {
    const message = 'options.debug: reads the batch on the host. Remove it, or use output "host".';
    throw new SerrateError('BAD_OPTION', message);
  }
  return settings;
}

export function loaderOver(runtime: Runtime, source: Source, options: unknown, buffers?: Buffers): SourceLoader {
  return new SourceLoader(runtime, source, read(runtime, schemas.batches, options), buffers);
}

export function encoderOver(runtime: Runtime): Encoder {
  const { model } = runtime;
  const steps = new StepCounter();
  const encoder: Encoder = {
    spec: structuredClone(withoutImplied(model.spec)),
    get device() {
      return runtime.device;
    },
    tableSizes: Object.freeze(tableSizesOf(model)),
    // Which kind of batch these give follows from `output`.
    encode: async (rows, options) =>
      encodeAsync(runtime, rows, steps.take(read(runtime, schemas.encode, options))) as never,
    encodeSync: (rows, options) =>
      encodeSync(runtime, rows, steps.take(read(runtime, schemas.encode, options))) as never,
    batches: (source, options) => loaderOver(runtime, source, options) as never,
    decode: (feature, ids) => decode(modelOf(encoder), feature, ids),
    inspect: (options) => inspect(modelOf(encoder), readOptions(schemas.inspect, options).top),
    profile: async (source, options) => profile(runtime, source, readOptions(schemas.profile, options)),
    save: async (folder, options) =>
      saveModel(modelOf(encoder), folder, readOptions(schemas.save, options).overwrite, runtime.threads),
    close: () => runtime.close(),
  };
  runtimes.set(encoder, runtime);
  return encoder;
}

/** An encoder whose tables are built and whose GPU, if it demands one, is checked. */
export async function warmEncoderOver(runtime: Runtime): Promise<Encoder> {
  try {
    await runtime.warm();
    return encoderOver(runtime);
  } catch (error) {
    runtime.close();
    throw error;
  }
}

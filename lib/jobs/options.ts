import { z } from 'zod';
import { isRow, type Row } from '../arrow/objects.ts';
import { threadsSchema } from '../core/validation.ts';
import type { LoaderState } from '../plan/shards/state.ts';
import { type InputOptions, inputSchema } from '../spec/input-schema.ts';
import type { Encoder } from './encoder/encoder.ts';
import type { Progress } from './pipeline/run.ts';

export interface EncoderOptions {
  /** `auto`, the default, uses the CPU for host batches, and the GPU of `LOCAL_RANK` for `output: 'device'`. */
  device?: 'auto' | 'cpu' | 'cuda' | `cuda:${number}`;
  /** For each call. Defaults to the count of cores. */
  threads?: number;
}

export interface ReadOptions {
  /** Overrides keys of the spec's `input`. */
  input?: InputOptions;
  /** An expression. Rows for which it is false or missing are left out. */
  where?: string;
  /** `skip` counts bad rows and warns of the first few. */
  onBadRow?: 'error' | 'skip';
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** The file that keeps the counts of files' rows; by default they go to the user's cache. `false` keeps none. */
  index?: string | false;
}

interface MemoryOptions {
  /** In bytes. Counts beyond it are spilled to the temporary folder. Defaults to half of the memory available. */
  memoryLimit?: number;
}

export interface FitShardOptions extends ReadOptions, MemoryOptions, Pick<EncoderOptions, 'threads'> {
  shard: { index: number; count: number };
  /** The folder of this part, local or on S3. */
  out: string;
  overwrite?: boolean;
}

export interface MergeOptions extends EncoderOptions, MemoryOptions, Pick<ReadOptions, 'signal'> {}

export interface FitOptions extends EncoderOptions, ReadOptions, MemoryOptions {
  /** Keeps this encoder's ids, boundaries and statistics, and appends new keys. */
  extend?: Encoder;
}

export interface ProfileOptions extends Omit<ReadOptions, 'index'> {
  /** How many common and unknown keys to list for each feature. Default 10. */
  top?: number;
  /** In bytes. Counts of unknown keys beyond it are spilled to the temporary folder. Default 256 MiB. */
  memoryLimit?: number;
}

export interface EncodeOptions {
  /** `predict` gives no labels, and the others need them. With no mode, a label is given where its column exists. */
  mode?: 'train' | 'eval' | 'predict';
  /** `train` and `eval` sample, and draw what rank 0's loader would at this step. All three default to 0. */
  seed?: number;
  epoch?: number;
  step?: number;
  /** Encodes only these. Other features' columns need not exist. */
  features?: readonly string[];
  /** Values that all the rows have, as a plain object. They are encoded once. */
  shared?: object;
  /** Passes these columns through, as `kept`. */
  keep?: readonly string[] | 'all';
  /** Adds the column `__features__` to `kept`, which spells out each encoded row. */
  debug?: boolean;
  /** Default `host`. `device` leaves each batch on the GPU, as a DeviceBatch. */
  output?: 'host' | 'device';
  /** Copies Arrow buffers instead of borrowing them. */
  copy?: boolean;
}

export interface BatchesOptions
  extends ReadOptions,
    Pick<EncodeOptions, 'features' | 'keep' | 'debug' | 'output' | 'copy'> {
  /** Default 8192. */
  batchSize?: number;
  /** Default `eval`. `train` also shuffles and masks, and `predict` gives no labels and draws nothing. */
  mode?: 'train' | 'eval' | 'predict';
  /** Blocks in random order, then rows mixed within windows of `rows` (default 131,072, or fewer where rows are large). */
  shuffle?: boolean | { rows?: number };
  /** Both default to 0. The same inputs give the same bytes. */
  seed?: number;
  epoch?: number;
  /** This rank's share. Every row goes to one rank, and all ranks take the same number of steps. */
  shard?: { index: number; count: number };
  /** Keeps only full batches. */
  dropRemainder?: boolean;
  /** What `state()` gave on any one rank. */
  resume?: LoaderState;
  /** How many batches are made ahead. Defaults to two for each thread, or fewer where they are large. */
  prefetch?: number;
}

const MOST_PREFETCH = 4096;
const LEAST_MEMORY_BYTES = 1 << 20;
const PROFILE_MEMORY_BYTES = 256 << 20;
const MOST_RANKS = 1 << 20;
/** A window's rows are numbered in 32 bits, with room for several values a row. */
const MOST_WINDOW_ROWS = 1 << 28;

const encoderKeys = {
  device: z
    .string()
    .regex(/^(auto|cpu|cuda(:\d{1,4})?)$/, 'must be "auto", "cpu", "cuda" or "cuda:N"')
    .transform((device) => device as NonNullable<EncoderOptions['device']>)
    .default('auto'),
  threads: threadsSchema.optional(),
};

const readKeys = {
  index: z.union([z.string().min(1), z.literal(false)], 'must be a path, or false').optional(),
  input: inputSchema.transform((input): InputOptions => JSON.parse(JSON.stringify(input))).optional(),
  where: z.string().optional(),
  onBadRow: z.enum(['error', 'skip']).default('error'),
  signal: z.instanceof(AbortSignal).optional(),
  onProgress: z
    .custom<(progress: Progress) => void>((value) => typeof value === 'function', 'must be a function')
    .optional(),
};

const selectionKeys = {
  features: z.array(z.string()).min(1).optional(),
  keep: z.union([z.array(z.string()), z.literal('all')], 'must be a list of column names, or "all"').optional(),
  debug: z.boolean().optional(),
  output: z.enum(['host', 'device']).optional(),
  copy: z.boolean().optional(),
};

const drawKeys = { seed: z.int().min(0).optional(), epoch: z.int().min(0).optional() };

const shard = z
  .strictObject({ index: z.int().min(0), count: z.int().min(1).max(MOST_RANKS) })
  .refine(({ index, count }) => index < count, 'index counts from 0, so it must be below count');
const memoryLimit = z
  .custom<number>(
    (bytes) => typeof bytes === 'number' && bytes >= LEAST_MEMORY_BYTES,
    'must be a count of bytes, from 1 MiB up',
  )
  .optional();
const overwrite = z.boolean().default(false);
const top = z.int().min(0).default(10);

export const schemas = {
  encoder: z.strictObject(encoderKeys),
  read: z.strictObject(readKeys),
  fit: z.strictObject({ ...encoderKeys, ...readKeys, memoryLimit, extend: z.custom<Encoder>().optional() }),
  fitShard: z.strictObject({
    ...readKeys,
    threads: encoderKeys.threads,
    memoryLimit,
    shard,
    out: z.string().min(1),
    overwrite,
  }),
  merge: z.strictObject({ ...encoderKeys, memoryLimit, signal: readKeys.signal }),
  encode: z.strictObject({
    ...selectionKeys,
    ...drawKeys,
    step: z.int().min(0).optional(),
    shared: z.custom<Row>(isRow, 'must be a plain object of values').optional(),
    mode: z.enum(['train', 'eval', 'predict']).optional(),
  }),
  batches: z.strictObject({
    ...readKeys,
    ...selectionKeys,
    batchSize: z
      .int()
      .min(1)
      .max(2 ** 31 - 1)
      .default(8192),
    mode: z.enum(['train', 'eval', 'predict']).default('eval'),
    shuffle: z
      .union(
        [z.boolean(), z.strictObject({ rows: z.int().min(1).max(MOST_WINDOW_ROWS).optional() })],
        'must be true, false or {rows}',
      )
      .optional(),
    ...drawKeys,
    shard: shard.optional(),
    dropRemainder: z.boolean().default(false),
    resume: z.unknown().optional(),
    prefetch: z.int().min(0).max(MOST_PREFETCH).optional(),
  }),
  save: z.strictObject({ overwrite }),
  inspect: z.strictObject({ top }),
  profile: z
    .strictObject({ ...readKeys, top, memoryLimit: memoryLimit.default(PROFILE_MEMORY_BYTES) })
    .omit({ index: true }),
};

export type EncoderSettings = z.output<typeof schemas.encoder>;
export type FitSettings = z.output<typeof schemas.fit>;
export type ProfileSettings = z.output<typeof schemas.profile>;
export type EncodeSettings = z.output<typeof schemas.encode>;
export type LoadSettings = z.output<typeof schemas.batches>;

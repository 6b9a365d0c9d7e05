import { z } from 'zod';
import type { Progress } from '../loader/run.ts';
import { type InputOptions, inputSchema } from '../spec/schema.ts';
import { validate } from '../validation.ts';
import type { Encoder } from './encoder.ts';

export interface EncoderOptions {
  /** `auto`, the default, takes the first GPU that passes its check, and otherwise the CPU. */
  device?: 'auto' | 'cpu' | 'cuda' | `cuda:${number}`;
  /** For each call. Defaults to the count of cores. */
  threads?: number;
}

export interface ReadOptions {
  /** Overrides keys of the spec's `input`. */
  input?: InputOptions;
  /** `skip` counts bad rows and warns of the first few. */
  onBadRow?: 'error' | 'skip';
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface FitOptions extends EncoderOptions, ReadOptions {
  /** Keeps this encoder's ids, boundaries and statistics, and appends new keys. */
  extend?: Encoder;
}

export interface EncodeOptions {
  /** `predict` gives no labels, and the others need them. With no mode, a label is given where its column exists. */
  mode?: 'train' | 'eval' | 'predict';
  /** Encodes only these. Other features' columns need not exist. */
  features?: readonly string[];
  /** Copies Arrow buffers instead of borrowing them. */
  copy?: boolean;
}

export interface BatchesOptions extends ReadOptions, Pick<EncodeOptions, 'features' | 'copy'> {
  /** Default 8192. */
  batchSize?: number;
  /** Default `eval`. `predict` gives no labels. */
  mode?: 'eval' | 'predict';
  /** How many batches are made ahead. Defaults to two for each thread. */
  prefetch?: number;
}

/** Beyond any machine's cores, yet few enough that starting them cannot hurt. */
const MOST_THREADS = 1024;
const MOST_PREFETCH = 4096;

const encoderKeys = {
  device: z
    .string()
    .regex(/^(auto|cpu|cuda(:\d{1,4})?)$/, 'must be "auto", "cpu", "cuda" or "cuda:N"')
    .default('auto'),
  threads: z.int().min(1).max(MOST_THREADS).optional(),
};

const readKeys = {
  input: inputSchema.transform((input): InputOptions => JSON.parse(JSON.stringify(input))).optional(),
  onBadRow: z.enum(['error', 'skip']).default('error'),
  signal: z.instanceof(AbortSignal).optional(),
  onProgress: z
    .custom<(progress: Progress) => void>((value) => typeof value === 'function', 'must be a function')
    .optional(),
};

const selectionKeys = { features: z.array(z.string()).min(1).optional(), copy: z.boolean().optional() };

export const schemas = {
  encoder: z.strictObject(encoderKeys),
  read: z.strictObject(readKeys),
  fit: z.strictObject({ ...encoderKeys, ...readKeys, extend: z.custom<Encoder>().optional() }),
  encode: z.strictObject({ ...selectionKeys, mode: z.enum(['train', 'eval', 'predict']).optional() }),
  batches: z.strictObject({
    ...readKeys,
    ...selectionKeys,
    batchSize: z
      .int()
      .min(1)
      .max(2 ** 31 - 1)
      .default(8192),
    mode: z.enum(['eval', 'predict']).default('eval'),
    prefetch: z.int().min(0).max(MOST_PREFETCH).optional(),
  }),
  save: z.strictObject({ overwrite: z.boolean().default(false) }),
  inspect: z.strictObject({ top: z.int().min(0).default(10) }),
};

export type EncoderSettings = z.output<typeof schemas.encoder>;
export type FitSettings = z.output<typeof schemas.fit>;
export type EncodeSettings = z.output<typeof schemas.encode>;
export type LoadSettings = z.output<typeof schemas.batches>;

export function readOptions<T extends z.ZodType>(schema: T, options: unknown): z.output<T> {
  return validate(schema, options === undefined ? {} : options, 'BAD_OPTION', 'options');
}

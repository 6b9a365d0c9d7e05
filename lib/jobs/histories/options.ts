import { availableParallelism } from 'node:os';
import { z } from 'zod';
import { SerrateError } from '../../core/error.ts';
import { readOptions } from '../../core/validation.ts';
import { name } from '../../ops/common.ts';
import { defaultMemoryLimit } from '../fit/tally.ts';
import { type EncoderOptions, type ReadOptions, schemas } from '../options.ts';

export interface HistoryOptions extends Omit<ReadOptions, 'index'>, Pick<EncoderOptions, 'threads'> {
  /** The column of users. */
  by: string;
  /** The column of times: numbers, timestamps or ISO 8601 text. Ties keep the source's order. */
  orderBy: string;
  /** A folder, local or on S3. */
  out: string;
  /** The columns to collect, each as a list `NAME_history`, oldest first. Defaults to all the others. */
  sequences?: readonly string[];
  /** `user`, the default, gives a row a user. `event` gives each event's row, with the events strictly before its time. */
  per?: 'user' | 'event';
  /** A history has only the last so many events. `stride` and `per: 'event'` need it. */
  maxLength?: number;
  /** Rows with a shorter history are left out. */
  minLength?: number;
  /** Gives a user a row for each window, this many events apart, going back from the newest. */
  stride?: number;
  /** Keeps each user's last event for `test/`, and with 2 the one before for `validate/`. The rest go to `train/`. */
  holdOut?: 0 | 1 | 2;
  /** In bytes, with DuckDB's process. Events beyond it go to the temporary folder. Defaults to half of the memory available. */
  memoryLimit?: number;
  overwrite?: boolean;
}

/** Node, DuckDB's code and the buffers for reading and writing take much of this. */
const LEAST_MEMORY_BYTES = 512 << 20;
const BYTES_PER_THREAD = 256 << 20;

const { index: _, ...reading } = schemas.read.shape;
const schema = z.strictObject({
  by: name,
  orderBy: name,
  out: name.refine((out) => out !== '-', 'must be a folder'),
  sequences: z.array(name).min(1).optional(),
  per: z.enum(['user', 'event']).default('user'),
  maxLength: z.int().min(1).optional(),
  minLength: z.int().min(0).default(0),
  stride: z.int().min(1).optional(),
  holdOut: z.literal([0, 1, 2]).default(0),
  ...reading,
  threads: schemas.encoder.shape.threads,
  memoryLimit: schemas.fit.shape.memoryLimit,
  overwrite: z.boolean().default(false),
});

export type HistorySettings = z.output<typeof schema> & { threads: number; memoryLimit: number };

function conflictIn({ by, orderBy, per, maxLength, minLength, stride }: z.output<typeof schema>): string | undefined {
  if (by === orderBy) return 'orderBy: is the same column as by. Name the column of times.';
  if (per === 'event' && stride !== undefined) return 'stride: applies only with per "user". Remove one of the two.';
  if (maxLength === undefined && stride !== undefined) return 'maxLength: is required, as the length of each window.';
  if (maxLength === undefined && per === 'event')
    return 'maxLength: is required with per "event", or each row would repeat all of its user\'s past. Give one, such as 50.';
  return minLength > (maxLength ?? Infinity)
    ? 'minLength: is above maxLength, so no row is left. Lower it.'
    : undefined;
}

export function settingsOf(options: HistoryOptions): HistorySettings {
  const given = readOptions(schema, options);
  const conflict = conflictIn(given);
  if (conflict !== undefined) throw new SerrateError('BAD_OPTION', `options.${conflict}`);
  const memoryLimit = Math.max(given.memoryLimit ?? defaultMemoryLimit(), LEAST_MEMORY_BYTES);
  const threads = Math.min(given.threads ?? availableParallelism(), Math.floor(memoryLimit / BYTES_PER_THREAD));
  return { ...given, threads, memoryLimit };
}

import { z } from 'zod';
import { isSource } from '../../spec/sampling-schema.ts';
import type { Spec } from '../../spec/schema.ts';
import type { Source } from '../../spec/source.ts';
import type { Encoder } from '../encoder/encoder.ts';
import { type EncoderOptions, type ReadOptions, schemas } from '../options.ts';

export interface ExportOptions extends EncoderOptions, ReadOptions {
  train: Source;
  /** A folder, local or on S3. */
  out: string;
  /** Fitted on `train` where it must be, and then saved in the export. */
  spec?: Spec;
  /** In place of `spec`. */
  encoder?: Encoder;
  overwrite?: boolean;
}

export interface ExportedSplit {
  /** In order. */
  files: string[];
  rows: number;
  /** Skipped under `onBadRow`. */
  badRows: number;
}

export const source = z.custom<Source>(isSource, 'is required, as paths or Arrow data');

export const exportSchema = z.strictObject({
  ...schemas.encoder.shape,
  ...schemas.read.shape,
  train: source,
  out: z
    .string()
    .min(1)
    .refine((out) => out !== '-', 'must be a folder, as an export is several files'),
  spec: z.custom<Spec>().optional(),
  encoder: z.custom<Encoder>().optional(),
  overwrite: z.boolean().default(false),
});

export type ExportSettings = z.output<typeof exportSchema>;

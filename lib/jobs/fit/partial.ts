import { z } from 'zod';
import type { Tally } from '../../addon/fit.ts';
import { sketchSchema } from '../profile/sketch.ts';
import { isEncoderFile, modelFilesSchema } from '../store/manifest.ts';

const COUNTS_FILE = /^counts-\d+\.arrow$/;

const count = z.int().min(0);
/** Little-endian 64-bit numbers, which JSON's own could not all hold. */
const packed = z.base64();

const tallySchema = z.object({
  values: count,
  emptyLists: count,
  missing: z.array(count),
  range: packed,
  moments: packed.optional(),
  clippedMoments: packed.optional(),
  histogram: z.object({ bins: packed, droppedBits: count.max(63) }).optional(),
  sketch: sketchSchema.optional(),
});

const partialSchema = z.object({
  spec: z.unknown(),
  shard: z.object({ index: count, count: count.min(1) }),
  /** A digest of all that the parts of one fit must agree on, besides the spec. */
  source: z.string(),
  /** A digest of what the source's files held. Version 1 has none. */
  contents: z.string().optional(),
  where: z.string().optional(),
  /** For each join, a digest of each column that it holds. */
  joinDigests: z.array(z.array(z.string())).optional(),
  absent: z.array(z.string()),
  rows: count,
  badRows: count,
  /** Those of a sampler's keys, `item` and `user`, that matched nothing in its tables, and likewise `joins[0]` and on. */
  unmatched: z.array(z.string()).default([]),
  /** For each feature; null for a joined one. */
  tallies: z.array(tallySchema.nullable()),
  counts: z.array(z.object({ file: z.string().regex(COUNTS_FILE), values: count, sha256: z.string() })),
  ...modelFilesSchema.shape,
});

export const PARTIAL_FORMAT = { noun: 'part', version: 3, schema: partialSchema };

export type PartialFit = z.output<typeof partialSchema>;
type StoredTally = z.output<typeof tallySchema>;

export function isPartialFile(name: string): boolean {
  return isEncoderFile(name) || COUNTS_FILE.test(name);
}

const pack = (numbers: Float64Array | BigUint64Array): string =>
  Buffer.from(numbers.buffer, numbers.byteOffset, numbers.byteLength).toString('base64');
const unpack = (text: string): ArrayBuffer => new Uint8Array(Buffer.from(text, 'base64')).buffer;

export function storeTally({ min, max, moments, clippedMoments, histogram, ...counts }: Tally): StoredTally {
  return {
    ...counts,
    range: pack(Float64Array.of(min, max)),
    moments: moments && pack(moments),
    clippedMoments: clippedMoments && pack(clippedMoments),
    histogram: histogram && { ...histogram, bins: pack(histogram.bins) },
  };
}

export function restoreTally({ range, moments, clippedMoments, histogram, ...counts }: StoredTally): Tally {
  const [min, max] = new Float64Array(unpack(range));
  return {
    ...counts,
    min,
    max,
    moments: new BigUint64Array(unpack(moments ?? '')),
    clippedMoments: new BigUint64Array(unpack(clippedMoments ?? '')),
    histogram: histogram && { ...histogram, bins: new Float64Array(unpack(histogram.bins)) },
  };
}

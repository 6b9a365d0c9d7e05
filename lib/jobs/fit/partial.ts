import { z } from 'zod';
import { addon } from '../../addon/addon.ts';
import type { Tally } from '../../addon/fit.ts';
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
});

const partialSchema = z.object({
  spec: z.unknown(),
  shard: z.object({ index: count, count: count.min(1) }),
  /** A digest of all that the parts of one fit must agree on, besides the spec. */
  source: z.string(),
  /** A digest of what the source's files held. Version 1 has none. */
  contents: z.string().optional(),
  absent: z.array(z.string()),
  rows: count,
  badRows: count,
  /** Those of a sampler's keys, `item` and `user`, that matched nothing in its tables. */
  unmatched: z.array(z.string()).default([]),
  /** For each feature; null for a joined one. */
  tallies: z.array(tallySchema.nullable()),
  counts: z.array(z.object({ file: z.string().regex(COUNTS_FILE), values: count, sha256: z.string() })),
  ...modelFilesSchema.shape,
});

export const PARTIAL_FORMAT = { noun: 'part', version: 2, schema: partialSchema };

export type PartialFit = z.output<typeof partialSchema>;
type StoredTally = z.output<typeof tallySchema>;

export function isPartialFile(name: string): boolean {
  return isEncoderFile(name) || COUNTS_FILE.test(name);
}

const pack = (numbers: Float64Array | BigUint64Array): string =>
  Buffer.from(numbers.buffer, numbers.byteOffset, numbers.byteLength).toString('base64');
const unpack = (...texts: string[]): ArrayBuffer =>
  Uint8Array.from(Buffer.concat(texts.map((text) => Buffer.from(text, 'base64')))).buffer;

export function storeTally({ min, max, moments, clippedMoments, histogram, ...counts }: Tally): StoredTally {
  return {
    ...counts,
    range: pack(Float64Array.of(min, max)),
    moments: moments && pack(moments),
    clippedMoments: clippedMoments && pack(clippedMoments),
    histogram: histogram && { ...histogram, bins: pack(histogram.bins) },
  };
}

/** Exactly what one pass over all their rows would have given. Moments add up by standing end to end. */
export function mergeTallies(tallies: StoredTally[]): Tally {
  const sum = (countOf: (tally: StoredTally) => number): number =>
    tallies.reduce((total, tally) => total + countOf(tally), 0);
  const joined = (key: 'moments' | 'clippedMoments'): BigUint64Array | undefined =>
    tallies[0][key] === undefined ? undefined : new BigUint64Array(unpack(...tallies.map((tally) => tally[key] ?? '')));
  const ranges = tallies.map(({ range }) => new Float64Array(unpack(range)));
  const histograms = tallies.flatMap(({ histogram }) =>
    histogram ? [{ ...histogram, bins: new Float64Array(unpack(histogram.bins)) }] : [],
  );
  return {
    values: sum(({ values }) => values),
    emptyLists: sum(({ emptyLists }) => emptyLists),
    missing: tallies[0].missing.map((_, position) => sum(({ missing }) => missing[position])),
    min: ranges.reduce((least, [min]) => Math.min(least, min), Infinity),
    max: ranges.reduce((most, [, max]) => Math.max(most, max), -Infinity),
    moments: joined('moments'),
    clippedMoments: joined('clippedMoments'),
    histogram: histograms.length === 0 ? undefined : addon().mergeHistograms(histograms),
  };
}

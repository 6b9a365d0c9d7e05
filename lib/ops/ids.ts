// The ways to turn values into ids: native/ops/*_ids.h.
import { z } from 'zod';
import type { Handle } from '../addon/handles.ts';
import type { KeyType } from '../addon/vocabularies.ts';
import { INT32_TABLE_SIZE, LARGEST_INT32, name, positive, type Refuse } from './common.ts';
import { type KeyRule, keyOf, keyRuleOf } from './keys.ts';
import { type NumberOptions, type NumberRule, numberRuleOf, type Statistics } from './numbers.ts';

const token = z.union([z.string(), z.int()], 'must be text or an integer; quote integers past 2^53');

const vocabularyId = z
  .int()
  .min(0)
  .max(LARGEST_INT32 - 1);

// z.record would drop a key named __proto__.
const idsByKey = z
  .custom<Record<string, number>>(
    (value) =>
      typeof value === 'object' &&
      value !== null &&
      [Object.prototype, null].includes(Object.getPrototypeOf(value)) &&
      Object.values(value).every((id) => vocabularyId.safeParse(id).success),
  )
  .meta({ type: 'object', additionalProperties: { type: 'integer', minimum: 0 } });

const vocabularySchema = z.strictObject({
  method: z.literal('vocabulary'),
  minCount: positive.optional().describe('Keys seen less often are rare. Default 1.'),
  maxSize: positive.optional().describe('The most keys to keep.'),
  unknown: z
    .union(
      [
        z.enum(['reserved', 'error']),
        z.strictObject({ buckets: positive.max(LARGEST_INT32 - 1) }),
        z.strictObject({ id: vocabularyId }),
      ],
      'must be "reserved", "error", {"buckets": n} or {"id": n}',
    )
    .optional()
    .describe('What rare and unseen keys become. Default "reserved", which is id 1.'),
  shareWith: name.optional().describe("Uses that feature's vocabulary."),
  values: z
    .union([z.array(token), idsByKey], 'must be a list of keys, or an object from keys to ids from 0 to 2^31 - 2')
    .optional()
    .describe('The keys in order, or each with its id.'),
  file: name.optional().describe('Keys, with or without counts, as JSON or as lines.'),
});

export const idsSchema = z.discriminatedUnion('method', [
  vocabularySchema,
  z.strictObject({
    method: z.literal('hash'),
    buckets: positive,
    function: z.enum(['murmur64a', 'farmhash']).default('murmur64a'),
  }),
  z.strictObject({ method: z.literal('identity'), size: positive.optional() }),
  z.strictObject({
    method: z.literal('buckets'),
    boundaries: z.array(z.number()).optional().describe('Ascending. A tie goes up.'),
    quantiles: z.int().min(2).max(65536).optional().describe('How many buckets to fit.'),
  }),
]);

export type Ids = z.output<typeof idsSchema>;
/** Relations count from 0, may be named by their places, and are never unknown. */
export type VocabularyIds = z.output<typeof vocabularySchema> & { isRelations?: true };
type IdType = 'int32' | 'int64';

/** The keys of a sparse feature that decide its ids. */
interface IdOptions extends NumberOptions {
  ids: Ids;
  keyType: KeyType;
  fill?: string | number;
  columns?: string[];
}

/** What a model knows of a feature's ids. For a shared vocabulary, `ids` are its owner's. */
export interface FittedIds extends Statistics {
  vocabulary?: { handle: Handle<'vocabulary'>; largestId: number; ids: VocabularyIds };
}

type IdMethod =
  | {
      op: 'lookup';
      keys: KeyRule;
      vocabulary: Handle<'vocabulary'>;
      unknownIds: number;
      firstUnknownId: number;
      sharesUnknownId?: boolean;
    }
  | { op: 'checkKeys'; keys: KeyRule }
  | { op: 'hash'; keys: KeyRule; buckets: number; function: string }
  | { op: 'identity'; keys: KeyRule; size: number }
  | { op: 'buckets'; numbers: NumberRule; boundaries: number[]; quantiles?: number };

export type IdsOperator = IdMethod & {
  type: IdType;
  isSequence?: boolean;
  isWeighted?: boolean;
  refusesMissing?: boolean;
  /** What follows the key in the error for one that gets no id, in place of advice on a feature's options. */
  ifUnknown?: string;
};

/** Where unknown keys go, and where kept keys start. */
export function idRangesOf({ unknown, isRelations }: VocabularyIds): {
  firstUnknownId: number;
  unknownIds: number;
  firstId: number;
  /** A key may have the id that unknown ones get. */
  sharesUnknownId?: boolean;
} {
  if (isRelations) return { firstUnknownId: 0, unknownIds: 0, firstId: 0 };
  if (typeof unknown !== 'object') return { firstUnknownId: 1, unknownIds: unknown === 'error' ? 0 : 1, firstId: 2 };
  if ('id' in unknown) return { firstUnknownId: unknown.id, unknownIds: 1, firstId: 0, sharesUnknownId: true };
  return { firstUnknownId: 1, unknownIds: unknown.buckets, firstId: 1 + unknown.buckets };
}

export function vocabularyTableSize(ids: VocabularyIds, { largestId }: { largestId: number }): number {
  const { firstUnknownId, unknownIds, firstId } = idRangesOf(ids);
  return Math.max(largestId + 1, firstUnknownId + unknownIds, firstId);
}

/** Embedding rows; undefined where they are not known. */
export function tableSizeFor(ids: Ids, { vocabulary, boundaries = [] }: FittedIds): number | undefined {
  switch (ids.method) {
    case 'vocabulary':
      return vocabulary && vocabularyTableSize(vocabulary.ids, vocabulary);
    case 'hash':
      return ids.buckets;
    case 'identity':
      return ids.size;
    case 'buckets':
      return (ids.boundaries ?? boundaries).length + 1;
    default:
      return ids satisfies never;
  }
}

/** Whether it takes its values as numbers, and not as keys. */
export const takesNumbers = ({ method }: Ids): boolean => method === 'buckets';

export const leavesIdsToFit = (ids: Ids): boolean => ids.method === 'buckets' && ids.quantiles !== undefined;

const identitySize = (size: number | undefined, type: IdType): number =>
  size ?? (type === 'int32' ? INT32_TABLE_SIZE : 2 ** 63);

/** A vocabulary that is absent is being fitted, and its keys are only checked. */
export function compileIds(options: IdOptions, type: IdType, { vocabulary, ...fitted }: FittedIds): IdMethod {
  const { ids } = options;
  // A cross has read and filled its parts, and its own keys are exact.
  const keys = keyRuleOf(options.columns === undefined ? options : { keyType: 'text' });
  switch (ids.method) {
    case 'vocabulary':
      return vocabulary
        ? { op: 'lookup', keys, vocabulary: vocabulary.handle, ...idRangesOf(vocabulary.ids) }
        : { op: 'checkKeys', keys };
    case 'hash':
      return { op: 'hash', keys, buckets: ids.buckets, function: ids.function };
    case 'identity':
      return { op: 'identity', keys, size: identitySize(ids.size, type) };
    case 'buckets': {
      const boundaries = ids.boundaries ?? fitted.boundaries ?? [];
      return { op: 'buckets', numbers: numberRuleOf(options, fitted), boundaries, quantiles: ids.quantiles };
    }
    default:
      return ids satisfies never;
  }
}

function checkBuckets({ boundaries, quantiles }: Ids & { method: 'buckets' }, fill: unknown, refuse: Refuse): void {
  if ((boundaries === undefined) === (quantiles === undefined))
    refuse(['ids'], 'give either "boundaries" or "quantiles".');
  const fall = boundaries?.findIndex((boundary, at) => at > 0 && boundary <= boundaries[at - 1]) ?? -1;
  if (fall >= 0) refuse(['ids', 'boundaries', fall], 'must be above the one before. Sort them, and drop repeats.');
  if (typeof fill === 'string' && !['mean', 'median', 'error'].includes(fill)) {
    refuse(['fill'], 'must be a number, "mean", "median" or "error" with "buckets" ids.');
  }
}

export function checkIds({ ids, fill, keyType }: IdOptions, type: IdType, refuse: Refuse): void {
  if (ids.method === 'buckets') checkBuckets(ids, fill, refuse);
  else if (fill !== undefined && keyOf(fill, keyType) === undefined) {
    refuse(['fill'], 'must be a key: an integer, or text unless "keyType" is "integer". Quote integers past 2^53.');
  }
  const size = tableSizeFor(ids, {});
  if (type === 'int32' && (size ?? 0) > INT32_TABLE_SIZE) {
    refuse(['ids'], `a table of ${size} rows has ids past int32. Set "idType" to "int64".`);
  }
  if (ids.method === 'identity' && fill !== undefined) {
    const [id, limit] = [keyOf(fill, 'integer'), identitySize(size, type)];
    if (!id || BigInt(id) < 0 || BigInt(id) >= limit) refuse(['fill'], `must be an id from 0 and below ${limit}.`);
  }
}

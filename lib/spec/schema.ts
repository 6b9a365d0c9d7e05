import { z } from 'zod';
import { LARGEST_INT32 } from '../core/limits.ts';
import { type InputOptions, inputSchema, keyType, name, positive } from './input-schema.ts';
import { type Edges, edgesSchema, type Mask, maskSchema, type Sampler, samplerSchema } from './sampling-schema.ts';

/** Each part multiplies the combinations of a row. */
const MOST_CROSS_PARTS = 8;
/** Keeps one padded block far below the range of int32 offsets. */
const WIDEST = 65536;

const token = z.union([z.string(), z.int()], 'must be text or an integer; quote integers past 2^53');

const normalizeSchema = z.discriminatedUnion('method', [
  z.strictObject({ method: z.literal('log'), offset: z.number().default(1) }),
  z.strictObject({
    method: z.literal('log10'),
    threshold: z.number().min(0).default(1e-10),
    default: z.number().default(-10),
  }),
  z.strictObject({ method: z.literal('zscore'), mean: z.number().optional(), std: z.number().min(0).optional() }),
  z.strictObject({ method: z.literal('minmax'), min: z.number().optional(), max: z.number().optional() }),
]);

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

const idsSchema = z.discriminatedUnion('method', [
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

const featureKeys = {
  name,
  column: name.optional().describe('The column to read. Defaults to the name.'),
  separator: name.optional().describe('Splits text into several values.'),
  bracketed: z
    .union([z.boolean(), z.literal('error')], 'must be true, false or "error"')
    .default('error')
    .describe('Whether text such as [7, 8] is a list. By default it is an error to split such text.'),
  sequence: z
    .strictObject({
      delimiter: name.default(';'),
      maxLength: positive.max(LARGEST_INT32).optional(),
      keep: z.enum(['last', 'first']).default('last'),
      alignedWith: name.optional().describe('A sequence that has as many steps in every row.'),
    })
    .optional()
    .describe('The row is a sequence of steps.'),
  clip: z.strictObject({ min: z.number().optional(), max: z.number().optional() }).optional(),
  normalize: normalizeSchema.optional(),
  maskable: z.boolean().optional().describe('Is encoded as missing on the rows that "mask" flags.'),
};

const denseSchema = z.strictObject({
  ...featureKeys,
  kind: z.literal('dense'),
  width: positive.max(WIDEST).default(1).describe('Values a row or step.'),
  fill: z
    .union(
      [z.number(), z.array(z.number()), z.enum(['mean', 'median', 'error'])],
      'must be a number, an array of numbers, "mean", "median" or "error"',
    )
    .optional()
    .describe('Replaces a missing value. Default 0.'),
});

const sparseSchema = z.strictObject({
  ...featureKeys,
  kind: z.literal('sparse'),
  columns: z.array(name).min(2).max(MOST_CROSS_PARTS).optional().describe('Crosses these columns.'),
  weighted: z.boolean().default(false).describe('Values are id:weight, or the column is a map.'),
  fill: z
    .union([z.string(), z.number()], 'must be text or a number')
    .optional()
    .describe('Replaces a missing value. With none, it has no id.'),
  keyType,
  ids: idsSchema.default(() => ({ method: 'vocabulary' as const })),
});

const labelSchema = z.strictObject({
  name,
  column: name.optional(),
  type: z.enum(['float32', 'int32', 'int64']).default('float32'),
  value: z.number().optional().describe('A constant.'),
  atLeast: z.number().optional().describe('1 from this number up, otherwise 0.'),
  positive: z
    .union([z.array(z.string()).min(1), z.array(z.number()).min(1)], 'must be a list of keys, or a list of numbers')
    .optional()
    .describe('1 for these values, otherwise 0.'),
});

const weightSchema = z.strictObject({ name, column: name.optional(), type: z.literal('float32').default('float32') });

export const specSchema = z.strictObject({
  $schema: z.string().optional(),
  input: inputSchema.default({}),
  labels: z.array(z.union([name, labelSchema], 'must be a column name or an object')).default([]),
  sampleWeights: z.array(z.union([name, weightSchema], 'must be a column name or an object')).default([]),
  idType: z.enum(['int32', 'int64']).default('int32'),
  features: z.array(z.discriminatedUnion('kind', [denseSchema, sparseSchema])).default([]),
  sampler: samplerSchema.optional(),
  mask: maskSchema.optional(),
  edges: edgesSchema.optional().describe('A graph, in place of features.'),
});

/** Which columns become which features. docs/spec.md describes every key. */
export type Spec = z.input<typeof specSchema>;

export type FeatureSpec = NonNullable<Spec['features']>[number];
/** One that is not of a graph. */
export type SpecOfFeatures = Spec & { features: FeatureSpec[] };

/** What `edges` adds to a spec. Users never write or see these. */
interface Implied {
  isImplied?: true;
  /** For a feature: the nodes that it reads. */
  node?: { table: string; side: 'lhs' | 'rhs' };
  /** For a label or weight: it is 1 where the input lacks its column. */
  isOptional?: boolean;
}

/** Relations count from 0, may be named by their places, and are never unknown. */
export type VocabularyIds = z.output<typeof vocabularySchema> & { isRelations?: true };
export type DenseFeature = z.output<typeof denseSchema> & Implied;
export type SparseFeature = z.output<typeof sparseSchema> & Implied;
export type Feature = DenseFeature | SparseFeature;
export type Label = z.output<typeof labelSchema> & Implied;

/** A valid spec with its defaults written out, as users see and store it. */
export interface StatedSpec {
  input: InputOptions;
  labels: z.output<typeof labelSchema>[];
  sampleWeights: z.output<typeof weightSchema>[];
  idType: 'int32' | 'int64';
  features: (z.output<typeof denseSchema> | z.output<typeof sparseSchema>)[];
  sampler?: Sampler;
  mask?: Mask;
  edges?: Edges;
}

/** With what `edges` implies. */
export interface ResolvedSpec extends StatedSpec {
  labels: Label[];
  sampleWeights: (z.output<typeof weightSchema> & Implied)[];
  features: Feature[];
}

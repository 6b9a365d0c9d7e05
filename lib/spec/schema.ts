import { z } from 'zod';
import { name, positive } from '../ops/common.ts';
import { idsSchema } from '../ops/ids.ts';
import { keyType } from '../ops/keys.ts';
import { labelSchema } from '../ops/labels.ts';
import { numberKeys } from '../ops/numbers.ts';
import { shapeKeys } from '../ops/shape.ts';
import { statisticSchema } from '../ops/statistic.ts';
import { type InputOptions, inputSchema } from './input-schema.ts';
import { type JoinSpec, joinSchema } from './joins.ts';
import { type Edges, edgesSchema, type Mask, maskSchema, type Sampler, samplerSchema } from './sampling-schema.ts';

/** Each part multiplies the combinations of a row. */
const MOST_CROSS_PARTS = 8;
/** Keeps one padded block far below the range of int32 offsets. */
const WIDEST = 65536;

const featureKeys = {
  name,
  column: name.optional().describe('The column to read. Defaults to the name.'),
  ...shapeKeys,
  statistic: statisticSchema.optional(),
  ...numberKeys,
  maskable: z.boolean().optional().describe('Is encoded as missing on the rows that "mask" flags.'),
};

const crossedColumns = z.array(name).min(2).max(MOST_CROSS_PARTS).optional();

const denseSchema = z.strictObject({
  ...featureKeys,
  kind: z.literal('dense'),
  columns: crossedColumns.describe('Crosses these columns, for a statistic.'),
  keyType: keyType.unwrap().optional().describe('For a statistic. Default "auto".'),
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
  columns: crossedColumns.describe('Crosses these columns.'),
  weighted: z.boolean().default(false).describe('Values are id:weight, or the column is a map.'),
  fill: z
    .union([z.string(), z.number()], 'must be text or a number')
    .optional()
    .describe('Replaces a missing value. With none, it has no id.'),
  keyType,
  ids: idsSchema.default(() => ({ method: 'vocabulary' as const })),
});

const weightSchema = z.strictObject({ name, column: name.optional(), type: z.literal('float32').default('float32') });

export const specSchema = z.strictObject({
  $schema: z.string().optional(),
  input: inputSchema.default({}),
  joins: z.array(joinSchema).optional().describe('Tables whose columns the input gets, by key.'),
  derive: z.record(name, z.string()).optional().describe('New columns, in order: each name with its expression.'),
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

export type DenseFeature = z.output<typeof denseSchema> & Implied;
export type SparseFeature = z.output<typeof sparseSchema> & Implied;
export type Feature = DenseFeature | SparseFeature;
export type Label = z.output<typeof labelSchema> & Implied;

/** A valid spec with its defaults written out, as users see and store it. */
export interface StatedSpec {
  input: InputOptions;
  joins?: JoinSpec[];
  derive?: Record<string, string>;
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

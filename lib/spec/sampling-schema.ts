import { z } from 'zod';
import { LARGEST_INT32, name, positive } from '../ops/common.ts';
import { keyType } from '../ops/keys.ts';
import { inputSchema } from './input-schema.ts';
import type { Source } from './source.ts';

/** Keeping a row's negatives distinct takes time that grows with the square of their count. */
const MOST_PER_LEVEL = 4096;

const count = z.int().min(0).max(LARGEST_INT32);
const probability = z.number().min(0).max(1).default(0);

export function isSource(value: unknown): value is Source {
  if (typeof value !== 'object' || value === null) return typeof value === 'string' && value !== '';
  return Symbol.iterator in value || Symbol.asyncIterator in value || 'splits' in value;
}

const source = z
  .custom<Source>(isSource, 'must be a path, a list of paths, or Arrow data')
  .meta({ type: ['string', 'array'], items: { type: 'string' } });

export const tableKeys = {
  source: source.nullable().describe('Null stands for data that was given in memory.'),
  input: inputSchema.optional(),
  rename: z.record(z.string(), name).optional().describe("From the table's column names to the spec's."),
  attributes: z.array(name).optional().describe("The names in the attribute string of TorchEasyRec's text form."),
  attributeDelimiter: name.optional(),
};

const TABLE_FORMS = 'must be a path, Arrow data or {"source": ...}';
const tableSchema = z.strictObject(tableKeys);
const table = z.union([source, tableSchema], TABLE_FORMS);
const treeSchema = z.strictObject({
  ...tableKeys,
  edges: source.nullable().optional().describe("TorchEasyRec's edge table, where the source is its node table."),
});

const fedKeys = {
  id: name.describe('The column of item keys.'),
  features: z.array(name).min(1).describe('The features that the table feeds.'),
  keyType,
};

const weight = z
  .union([name, z.strictObject({ countPower: z.number().min(-8).max(8) })], 'must be a column, or {"countPower": p}')
  .optional()
  .describe('How often each item is drawn. Uniform if absent.');

const negativeSchema = z.strictObject({
  type: z.literal('negative'),
  items: table,
  ...fedKeys,
  count: count.describe('Negatives a batch.'),
  evalCount: count.optional(),
  weight,
  exclude: z.enum(['batch', 'none']).optional().describe('Default "none", or "batch" beside "positives".'),
  user: name.optional().describe('The column of user keys.'),
  positives: table.optional().describe("What the batch's users have liked is never drawn."),
  hard: z.strictObject({ edges: table, count: positive.max(LARGEST_INT32) }).optional(),
  mergeGroups: z.boolean().default(false).describe('One padded group instead of "items".'),
});

const tdmSchema = z.strictObject({
  type: z.literal('tdm'),
  tree: z.union([source, treeSchema], TABLE_FORMS),
  ...fedKeys,
  negativesPerLevel: z.union(
    [count.max(MOST_PER_LEVEL), z.array(count.max(MOST_PER_LEVEL)).min(2)],
    `must be a count up to ${MOST_PER_LEVEL}, or a list with one for each level`,
  ),
  keepRatio: z.number().min(0).max(1).default(1).describe('The share of the middle levels that a batch uses.'),
  levelWeights: z.enum(['uniform', 'arithmetic', 'reciprocal']).default('uniform'),
});

const sequenceSchema = z.strictObject({
  type: z.literal('sequence'),
  items: table,
  ...fedKeys,
  history: name.describe('The sequence feature whose steps are the targets.'),
  aligned: z.array(name).default([]).describe('Sequence features that also lose their last step.'),
  count: count.describe('Negatives for each target.'),
  evalCount: count.optional(),
  weight,
  exclude: z.enum(['row', 'target', 'batch', 'none']).default('row').describe("What a target's negatives never are."),
});

export const samplerSchema = z.discriminatedUnion('type', [negativeSchema, tdmSchema, sequenceSchema]);

export const maskSchema = z.strictObject({ probability, negativeProbability: probability });

const sides = { lhs: name, rhs: name };

export const edgesSchema = z.strictObject({
  tables: z.array(z.strictObject({ name, size: positive.optional().describe('With none, nodes are fitted.') })).min(1),
  relations: z.union(
    [z.array(z.strictObject({ name, ...sides })).min(1), z.strictObject(sides)],
    'must be a list of {name, lhs, rhs}, or one {lhs, rhs}',
  ),
  columns: z
    .strictObject({
      lhs: name.default('lhs'),
      rel: name.default('rel'),
      rhs: name.default('rhs'),
      label: name.optional(),
    })
    .prefault({}),
  keyType,
  negatives: z.strictObject({ count: positive.max(LARGEST_INT32), excludeSelf: z.boolean().default(false) }).optional(),
});

export type TableSpec = z.output<typeof tableSchema>;
export type TreeSpec = z.output<typeof treeSchema>;
export type GivenSampler = z.output<typeof samplerSchema>;

export interface NegativeSampler
  extends Omit<z.output<typeof negativeSchema>, 'items' | 'exclude' | 'positives' | 'hard'> {
  exclude: 'batch' | 'none';
  items: TableSpec;
  positives?: TableSpec;
  hard?: { edges: TableSpec; count: number };
}
export type TdmSampler = Omit<z.output<typeof tdmSchema>, 'tree'> & { tree: TreeSpec };
export type SequenceSampler = Omit<z.output<typeof sequenceSchema>, 'items'> & { items: TableSpec };

/** With each table as an object. */
export type Sampler = NegativeSampler | TdmSampler | SequenceSampler;
export type Mask = z.output<typeof maskSchema>;
export type Edges = z.output<typeof edgesSchema>;

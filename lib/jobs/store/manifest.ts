import { z } from 'zod';
import { statisticsSchema } from '../../ops/numbers.ts';
import { MANIFEST } from '../../storage/manifest.ts';
import { sketchSchema } from '../profile/sketch.ts';
import { storedTableSchema, TABLE_FILE } from '../table/stored-table.ts';

const count = z.number().min(0);

const VOCABULARY_FILE = /^vocabulary-\d+\.arrow$/;
const STATISTIC_FILE = /^statistic-\d+\.arrow$/;

const keysSchema = z.object({
  file: z.string().regex(VOCABULARY_FILE),
  keys: z.int().min(0),
  counted: z.object({ values: count, distinctKeys: count }).optional(),
  sha256: z.string(),
});

const statisticSchema = z.object({
  feature: z.string(),
  file: z.string().regex(STATISTIC_FILE),
  sha256: z.string(),
  sources: z.array(z.object({ name: z.string(), size: count, fingerprint: z.string(), where: z.string().optional() })),
});

export const modelFilesSchema = z.object({
  statistics: z.array(statisticSchema).optional(),
  vocabularies: z.array(z.object({ feature: z.string(), ...keysSchema.shape, rare: keysSchema.optional() })),
  joins: z.array(storedTableSchema.extend({ unreadNames: z.array(z.string()).readonly().optional() })).optional(),
  sampler: z
    .object({
      items: storedTableSchema,
      positives: storedTableSchema.optional(),
      hard: storedTableSchema.optional(),
      popularity: keysSchema.optional(),
    })
    .optional(),
});

const manifestSchema = z.object({
  spec: z.unknown(),
  fitted: z
    .object({
      rows: count,
      features: z.array(statisticsSchema.extend({ values: count, missing: count, sketch: sketchSchema.optional() })),
    })
    .optional(),
  ...modelFilesSchema.shape,
});

export const ENCODER_FORMAT = { noun: 'encoder', version: 3, schema: manifestSchema };

export type Manifest = z.output<typeof manifestSchema>;
export type ModelFiles = z.output<typeof modelFilesSchema>;
export type StoredStatistic = z.output<typeof statisticSchema>;
export type StoredVocabulary = z.output<typeof keysSchema>;

export function isEncoderFile(name: string): boolean {
  return name === MANIFEST || VOCABULARY_FILE.test(name) || STATISTIC_FILE.test(name) || TABLE_FILE.test(name);
}

import { z } from 'zod';
import { validate } from '../core/validation.ts';
import { outbrain } from './outbrain.ts';
import type { FeatureSpec, SpecOfFeatures } from './schema.ts';

const criteoOptions = z.strictObject({
  counts: z.string().includes('{column}', 'must hold {column}, where each column name goes').optional(),
});

function numbered(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}_${index}`);
}

/** `counts` imports the vocabularies from value-count files, such as `counts/{column}-value_counts.json`. */
function criteo(options: { counts?: string } = {}): SpecOfFeatures {
  const { counts } = validate(criteoOptions, options, 'BAD_OPTION', 'options');
  const integers = numbered('int', 13);
  const categories = numbered('cat', 26);
  return {
    input: { delimiter: '\t', columns: ['label', ...integers, ...categories] },
    labels: [{ name: 'label', type: 'int32' }],
    features: [
      ...integers.map(
        (name): FeatureSpec => ({
          name,
          kind: 'dense',
          fill: 0,
          clip: { min: -2 },
          normalize: { method: 'log', offset: 3 },
        }),
      ),
      ...categories.map(
        (name): FeatureSpec => ({
          name,
          kind: 'sparse',
          fill: '',
          ids: { method: 'vocabulary', minCount: 3, ...(counts && { file: counts.replaceAll('{column}', name) }) },
        }),
      ),
    ],
  };
}

/** Ready specs. Each call returns a fresh, plain object that may be edited. */
export const presets = { criteo, outbrain };

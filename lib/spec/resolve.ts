import { validate } from '../validation.ts';
import { vocabularyOwners } from './features.ts';
import { checkRules } from './rules.ts';
import { type ResolvedSpec, specSchema } from './schema.ts';

function expand<T extends object>(entry: string | T): T | { name: string; type: 'float32' } {
  return typeof entry === 'string' ? { name: entry, type: 'float32' } : entry;
}

/** Validates a spec and writes out its defaults, in a copy. Resolving the result again changes nothing. */
export function resolveSpec(value: unknown): ResolvedSpec {
  const { input, labels, sampleWeights, idType, features } = validate(specSchema, value, 'BAD_SPEC', 'spec');
  const spec: ResolvedSpec = {
    input,
    labels: labels.map(expand),
    sampleWeights: sampleWeights.map(expand),
    idType,
    features,
  };
  checkRules(spec);

  for (const label of spec.labels) if (label.value === undefined) label.column ??= label.name;
  for (const weight of spec.sampleWeights) weight.column ??= weight.name;
  for (const feature of features) {
    if (feature.kind === 'dense' || feature.columns === undefined) feature.column ??= feature.name;
    // A sequence with a fill would get a step for a missing row.
    if (feature.kind === 'dense' && feature.sequence === undefined) feature.fill ??= 0;
  }
  for (const { ids } of vocabularyOwners(spec)) {
    ids.minCount ??= 1;
    ids.unknown ??= 'reserved';
  }
  // Parsing again puts the keys in the schema's order, so that a stored spec has one spelling.
  return JSON.parse(JSON.stringify(specSchema.parse(spec)));
}

import { validate } from '../core/validation.ts';
import { withImplied } from './edge-features.ts';
import { vocabularyOwners } from './features.ts';
import type { JoinSpec } from './joins.ts';
import { checkRules } from './rules.ts';
import { pathsOrNull, withoutData, withTablesAsObjects } from './sampler-tables.ts';
import type { Sampler } from './sampling-schema.ts';
import { type ResolvedSpec, specSchema } from './schema.ts';

function expand<T extends object>(entry: string | T): T | { name: string; type: 'float32' } {
  return typeof entry === 'string' ? { name: entry, type: 'float32' } : entry;
}

/** The spec, and its joins and sampler with any tables that are in memory, which the spec cannot hold. */
export function resolveWithTables(value: unknown): { spec: ResolvedSpec; joins?: JoinSpec[]; sampler?: Sampler } {
  const { $schema: _, labels, sampleWeights, sampler, ...rest } = validate(specSchema, value, 'BAD_SPEC', 'spec');
  const { features, joins } = rest;
  const spec: ResolvedSpec = {
    ...rest,
    joins: joins?.map((join) => ({ ...join, source: pathsOrNull(join.source) })),
    labels: labels.map(expand),
    sampleWeights: sampleWeights.map(expand),
    sampler: sampler && withoutData(sampler),
  };
  checkRules(spec);

  for (const label of spec.labels) if (label.value === undefined) label.column ??= label.name;
  for (const weight of spec.sampleWeights) weight.column ??= weight.name;
  for (const feature of features) {
    if (feature.columns === undefined) feature.column ??= feature.name;
    // A sequence with a fill would get a step for a missing row.
    if (feature.kind === 'dense' && (feature.sequence ?? feature.statistic) === undefined) feature.fill ??= 0;
  }
  for (const { ids } of vocabularyOwners(spec)) {
    ids.minCount ??= 1;
    ids.unknown ??= 'reserved';
  }
  // Parsing again puts the keys in the schema's order, so that a stored spec has one spelling.
  const written = JSON.parse(JSON.stringify(specSchema.parse(spec)));
  return { spec: withImplied(written), joins, sampler: sampler && withTablesAsObjects(sampler) };
}

/** Validates a spec and writes out its defaults, in a copy. Resolving what users see of it changes nothing. */
export function resolveSpec(value: unknown): ResolvedSpec {
  return resolveWithTables(value).spec;
}

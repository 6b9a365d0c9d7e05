import { isDeepStrictEqual } from 'node:util';
import type { KeyType } from '../../addon/vocabularies.ts';
import { SerrateError } from '../../core/error.ts';
import { partsOf } from '../../ops/term.ts';
import { type FittedFeature, fittedOf, type KeyStatistic, type Model, type Vocabulary } from '../../plan/model.ts';
import { plainColumnsOf } from '../../spec/derived.ts';
import { featureNamed, ownerOf, usesVocabulary } from '../../spec/features.ts';
import type { Feature, Label, ResolvedSpec } from '../../spec/schema.ts';

/** What a new fit takes over from an earlier encoder, by feature name. */
export interface BaseFit {
  rows: number;
  features: Map<string, FittedFeature | undefined>;
  vocabularies: Map<string, Vocabulary>;
  statistics: Map<string, KeyStatistic>;
  popularity?: Vocabulary;
}

/** The keys of a feature that give its ids and statistics their meaning. */
function meaningOf({ labels }: ResolvedSpec, feature: Feature): Record<string, unknown> {
  const {
    column: _column,
    separator: _separator,
    bracketed: _bracketed,
    sequence: _sequence,
    maskable: _maskable,
    ...meaning
  } = feature;
  const { statistic } = feature;
  if (statistic?.method === 'target') {
    const { column: _, ...label } = labels.find(({ name }) => name === statistic.label) as Label;
    return { ...meaning, label };
  }
  if (!usesVocabulary(feature)) return meaning;
  const { minCount: _minCount, maxSize: _maxSize, file: _file, ...ids } = feature.ids;
  return { ...meaning, ids };
}

/** How a target's label is derived, whatever its columns are called. Undefined for one that is stored. */
function labelFormulaOf(spec: ResolvedSpec, { statistic }: Feature): unknown {
  const { column } = spec.labels.find(({ name }) => statistic?.method === 'target' && name === statistic.label) ?? {};
  const parts = column === undefined ? [] : [...partsOf([plainColumnsOf(spec).operandOf(column).term])];
  if (!parts.some((part) => 'op' in part)) return undefined;
  const places = new Map(parts.map((part, place) => [part, place]));
  return parts.map((part) => 'op' in part && [part.op, part.inputs.map((input) => places.get(input))]);
}

/** Keys that were counted exactly as they were written stay so where the spec has `auto`, or their ids would move. */
function keepExactKeys(now: { keyType?: KeyType } | undefined, before: { keyType?: KeyType } | undefined): void {
  if (now?.keyType === 'auto' && before?.keyType === 'text') now.keyType = 'text';
}

/** Features that `base` lacks are fitted afresh. One that it has must mean the same. It may change a `keyType` of `spec`. */
export function inherit(spec: ResolvedSpec, base: Model | undefined): BaseFit {
  const baseFit: BaseFit = {
    rows: base?.fitted?.rows ?? 0,
    features: new Map(),
    vocabularies: new Map(),
    statistics: new Map(),
    popularity: base?.popularity,
  };
  keepExactKeys(spec.edges, base?.spec.edges);
  keepExactKeys(spec.sampler, base?.spec.sampler);
  for (const feature of spec.features) {
    const earlier = base && featureNamed(base.spec, feature.name);
    if (base === undefined || earlier === undefined) continue;
    if (feature.kind === 'sparse' && earlier.kind === 'sparse') keepExactKeys(feature, earlier);
    const [now, before] = [meaningOf(spec, feature), meaningOf(base.spec, earlier)];
    const formulas = [labelFormulaOf(spec, feature), labelFormulaOf(base.spec, earlier)];
    if (!formulas.includes(undefined)) [now['label expression'], before['label expression']] = formulas;
    const changed = Object.keys({ ...now, ...before }).find((key) => !isDeepStrictEqual(now[key], before[key]));
    if (changed !== undefined) {
      const message = `feature "${feature.name}" has another "${changed}" than in the encoder to extend. Restore it, or rename the feature to fit it afresh.`;
      throw new SerrateError('INCOMPATIBLE', message);
    }
    baseFit.features.set(feature.name, fittedOf(base, earlier));
    const statistic = base.statistics?.get(feature.name);
    if (statistic !== undefined) baseFit.statistics.set(feature.name, statistic);
    const vocabulary = base.vocabularies.get(feature.name);
    // Listed relations say which table a node is of, so no new one can be added.
    const isClosed = usesVocabulary(feature) && feature.ids.isRelations && feature.ids.values !== undefined;
    if (vocabulary !== undefined && !isClosed) baseFit.vocabularies.set(feature.name, vocabulary);
  }
  // Features that share a vocabulary must spell its keys alike.
  for (const feature of base ? spec.features.filter(usesVocabulary) : [])
    keepExactKeys(feature, ownerOf(spec, feature));
  return baseFit;
}

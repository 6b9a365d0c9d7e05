import { isDeepStrictEqual } from 'node:util';
import { SerrateError } from '../../error.ts';
import { usesVocabulary } from '../../spec/features.ts';
import type { Feature, ResolvedSpec } from '../../spec/schema.ts';
import { type FittedFeature, fittedOf, type Model, type Vocabulary } from '../model.ts';

/** What a new fit takes over from an earlier encoder, by feature name. */
export interface Inheritance {
  rows: number;
  features: Map<string, FittedFeature | undefined>;
  vocabularies: Map<string, Vocabulary>;
  popularity?: Vocabulary;
}

/** The keys of a feature that give its ids and statistics their meaning. */
function meaningOf(feature: Feature): Record<string, unknown> {
  const { column: _column, separator: _separator, sequence: _sequence, maskable: _maskable, ...meaning } = feature;
  if (!usesVocabulary(feature)) return meaning;
  const { minCount: _minCount, maxSize: _maxSize, file: _file, ...ids } = feature.ids;
  return { ...meaning, ids };
}

/** Features that `base` lacks are fitted afresh. One that it has must mean the same. */
export function inherit(spec: ResolvedSpec, base: Model | undefined): Inheritance {
  const inheritance: Inheritance = {
    rows: base?.fitted?.rows ?? 0,
    features: new Map(),
    vocabularies: new Map(),
    popularity: base?.popularity,
  };
  for (const feature of spec.features) {
    const earlier = base?.spec.features.find(({ name }) => name === feature.name);
    if (base === undefined || earlier === undefined) continue;
    const [now, before] = [meaningOf(feature), meaningOf(earlier)];
    const changed = Object.keys({ ...now, ...before }).find((key) => !isDeepStrictEqual(now[key], before[key]));
    if (changed !== undefined) {
      const message = `feature "${feature.name}" has another "${changed}" than in the encoder to extend. Restore it, or rename the feature to fit it afresh.`;
      throw new SerrateError('INCOMPATIBLE', message);
    }
    inheritance.features.set(feature.name, fittedOf(base, earlier));
    const vocabulary = base.vocabularies.get(feature.name);
    // Listed relations say which table a node is of, so no new one can be added.
    const isClosed = usesVocabulary(feature) && feature.ids.isRelations && feature.ids.values !== undefined;
    if (vocabulary !== undefined && !isClosed) inheritance.vocabularies.set(feature.name, vocabulary);
  }
  return inheritance;
}

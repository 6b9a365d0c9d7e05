import { cached } from '../core/cached.ts';
import { partsOf, type Term } from '../ops/term.ts';
import type { ColumnKind } from '../sources/part.ts';
import { plainColumnsOf } from '../spec/derived.ts';
import { columnsOf, readsNumbers } from '../spec/features.ts';
import { keyColumnsOf } from '../spec/joins.ts';
import type { Feature, Label, ResolvedSpec } from '../spec/schema.ts';

type Kind = Omit<ColumnKind, 'name'>;

function kindOfFeature(feature: Feature): Kind {
  const marks = [feature.sequence?.delimiter ?? [], feature.separator ?? []].flat();
  const shape = {
    mostLists: feature.sequence ? 2 : 1,
    takesMaps: feature.kind === 'sparse',
    splitsText: feature.sequence !== undefined || feature.bracketed === true,
  };
  return {
    numbersApartBy: readsNumbers(feature) && !feature.statistic && feature.bracketed !== true ? marks : undefined,
    shape,
  };
}

function kindOfLabel({ positive }: Label): Kind {
  const shape = { mostLists: 0, takesMaps: false, splitsText: false };
  return { numbersApartBy: typeof positive?.[0] === 'string' ? undefined : [], shape };
}

export function kindsInExpressions(terms: readonly Term[]): ColumnKind[] {
  const shape = { mostLists: 2, takesMaps: true, splitsText: false };
  return [...partsOf(terms)].flatMap((term) => {
    if (!('op' in term) || term.op.op !== 'read' || !('input' in term.inputs[0])) return [];
    return { name: term.inputs[0].input, numbersApartBy: term.op.as === 'number' ? [] : undefined, shape };
  });
}

/** Of the whole spec, so that a file is read alike whichever features a call wants. */
export const columnKindsOf = cached((spec: ResolvedSpec): ColumnKind[] => {
  const termsOf = (reader: Feature | Label) =>
    columnsOf(reader).map((name) => plainColumnsOf(spec).operandOf(name).term);
  const readers = [...spec.features, ...spec.labels, ...spec.sampleWeights];
  const direct = readers.flatMap((reader) => {
    const kind = 'kind' in reader ? kindOfFeature(reader) : kindOfLabel(reader);
    return termsOf(reader).flatMap((term) => ('input' in term ? { name: term.input, ...kind } : []));
  });
  const keys = (spec.joins ?? []).flatMap(keyColumnsOf).map((name) => plainColumnsOf(spec).operandOf(name).term);
  return [...direct, ...kindsInExpressions([...readers.flatMap(termsOf), ...keys])];
});

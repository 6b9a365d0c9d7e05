import type { OutputPlan } from '../addon/graph.ts';
import { placeIn } from '../core/cached.ts';
import { columnsOf, keyOf, maskedFeatures, ownerOf, readsNumbers, usesVocabulary } from '../spec/features.ts';
import type { Feature, Label, SparseFeature } from '../spec/schema.ts';
import { fittedOf, idRangesOf, type Model, type Statistics, tableSizeOf, vocabularyOf } from './model.ts';

/** An output whose inputs, and the feature that it is aligned with, are still names. */
export type Draft = Omit<OutputPlan, 'inputs' | 'alignedWith'> & { columns: string[]; alignedWith?: string };

type Details = Omit<OutputPlan, 'name' | 'role' | 'type' | 'inputs' | 'alignedWith'>;

/** A number that is still to be fitted gets a stand-in under which no row is refused. */
function normalizeDetails({ normalize }: Feature, fitted: Statistics): Partial<Details> {
  if (normalize === undefined) return {};
  if (normalize.method === 'log') return { normalize: 'log', a: normalize.offset };
  if (normalize.method === 'log10') return { normalize: 'log10', a: normalize.threshold, b: normalize.default };
  const start = normalize.method === 'zscore' ? (normalize.mean ?? fitted.mean) : (normalize.min ?? fitted.min);
  const spread =
    normalize.method === 'zscore'
      ? (normalize.std ?? fitted.std)
      : (normalize.max ?? fitted.max ?? Number.NaN) - (start ?? Number.NaN);
  return {
    normalize: 'affine',
    a: start ?? 0,
    b: spread !== undefined && spread > 0 && start !== undefined ? spread : Infinity,
  };
}

function numberDetails(feature: Feature, fitted: Statistics): Partial<Details> {
  const { fill = feature.kind === 'dense' ? 0 : undefined, clip, normalize } = feature;
  const standIn = normalize?.method === 'log' ? 1 + Math.abs(normalize.offset) * 2 : 1;
  const isFitted = fill === 'mean' || fill === 'median';
  const fillNumbers = isFitted
    ? [fitted.fill ?? standIn]
    : typeof fill === 'number'
      ? [fill]
      : Array.isArray(fill)
        ? fill
        : [];
  return { fillNumbers, refusesMissing: fill === 'error', ...clip, ...normalizeDetails(feature, fitted) };
}

function idDetails(model: Model, feature: SparseFeature, fitted: Statistics): Details {
  const { ids } = feature;
  if (usesVocabulary(feature)) {
    const owner = ownerOf(model.spec, feature);
    const vocabulary = model.vocabularies.get(owner.name)?.handle;
    return vocabulary ? { method: 'lookup', vocabulary, ...idRangesOf(owner.ids) } : { method: 'checkKeys' };
  }
  if (ids.method === 'hash') return { method: 'hash', idCount: ids.buckets, usesFarmhash: ids.function === 'farmhash' };
  if (ids.method === 'buckets') return { method: 'buckets', numbers: ids.boundaries ?? fitted.boundaries };
  const size = ids.method === 'identity' ? ids.size : undefined;
  return { method: 'identity', idCount: size ?? (model.spec.idType === 'int32' ? 2 ** 31 : 2 ** 63) };
}

export function fillKeyOf({ fill, keyType }: SparseFeature): string | undefined {
  return fill === undefined ? undefined : keyOf(fill, keyType);
}

function featureDetails(model: Model, feature: Feature): Details {
  const { sequence, separator, bracketed } = feature;
  const fitted = fittedOf(model, feature) ?? {};
  const shared = {
    separator,
    ...(bracketed && { brackets: bracketed === true ? ('read' as const) : ('refused' as const) }),
    hasFill: feature.fill !== undefined,
    ...(sequence && {
      isSequence: true,
      stepDelimiter: sequence.delimiter,
      maxSteps: sequence.maxLength,
      keepsFirstSteps: sequence.keep === 'first',
    }),
    ...(readsNumbers(feature) && numberDetails(feature, fitted)),
  };
  if (feature.kind === 'dense') return { ...shared, method: 'number', width: feature.width };
  const keys = {
    fillKey: fillKeyOf(feature),
    keyType: feature.keyType,
    isWeighted: feature.weighted,
  };
  return { ...shared, ...keys, ...idDetails(model, feature, fitted) };
}

function labelDetails({ type, value, atLeast, positive }: Label): Details {
  if (value !== undefined) return { method: 'label', labelMethod: 'constant', numbers: [value] };
  if (atLeast !== undefined) return { method: 'label', labelMethod: 'atLeast', numbers: [atLeast] };
  if (positive === undefined)
    return type === 'float32' ? { method: 'number' } : { method: 'label', labelMethod: 'integer' };
  return typeof positive[0] === 'string'
    ? { method: 'label', labelMethod: 'positiveKeys', keys: positive.map((key) => keyOf(key, 'auto') as string) }
    : { method: 'label', labelMethod: 'positiveNumbers', numbers: positive as number[] };
}

/** A vocabulary that the model lacks is being fitted: its keys are only checked. */
export function draftFeature(model: Model, feature: Feature): Draft {
  const type = feature.kind === 'dense' ? 'float32' : model.spec.idType;
  const isCounted = usesVocabulary(feature) && vocabularyOf(model, feature) === undefined;
  const nullColumn = placeIn(maskedFeatures(model.spec), feature);
  return {
    ...(nullColumn >= 0 && { nullColumn }),
    tableSize: isCounted ? undefined : tableSizeOf(model, feature),
    isCross: columnsOf(feature).length > 1,
    name: feature.name,
    role: feature.kind,
    type,
    columns: columnsOf(feature),
    alignedWith: feature.sequence?.alignedWith,
    ...featureDetails(model, feature),
  };
}

export function draftLabel(label: Label): Draft {
  return { name: label.name, role: 'label', type: label.type, columns: columnsOf(label), ...labelDetails(label) };
}

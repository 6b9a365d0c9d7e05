import type { OutputPlan } from '../addon/types.ts';
import type { BatchShape } from '../batch/layout.ts';
import { SerrateError } from '../error.ts';
import type { ColumnUse } from '../formats/objects.ts';
import type { Purpose } from '../formats/part.ts';
import { nearest } from '../nearest.ts';
import { columnsOf, keyOf, ownerOf, readsNumbers, usesVocabulary } from '../spec/features.ts';
import type { Feature, Label, ResolvedSpec, SparseFeature } from '../spec/schema.ts';
import { fittedOf, idRangesOf, type Model, type Statistics } from './model.ts';

/** Which outputs a call wants. */
export interface Selection {
  features?: readonly string[];
  /** The labels and weights that read these columns, or none, are given. Undefined gives no labels at all. */
  labelColumns?: readonly string[];
  /** Columns of text files to pass through. */
  keptText?: readonly string[];
  /** Passes through one more int64 input, after those that `inputs` names. */
  keepsRowNumbers?: boolean;
}

/** A selection of a model as the addon runs it. */
export interface Plan extends BatchShape {
  outputs: OutputPlan[];
  /** The columns that the outputs' `inputs` count in. */
  inputs: string[];
  uses: ColumnUse[];
  purpose: Pick<Purpose, 'featureColumns' | 'labelColumns'>;
}

type Details = Omit<OutputPlan, 'name' | 'role' | 'type' | 'inputs'>;

export function labelColumnsOf({ labels, sampleWeights }: ResolvedSpec): string[] {
  return [...new Set([...labels, ...sampleWeights].flatMap(columnsOf))];
}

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
  return fill === undefined ? undefined : keyOf(fill, keyType === 'integer');
}

function featureDetails(model: Model, feature: Feature): Details {
  const { sequence, separator } = feature;
  const fitted = fittedOf(model, feature) ?? {};
  const shared = {
    separator,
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
    hasIntegerKeys: feature.keyType === 'integer',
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
    ? { method: 'label', labelMethod: 'positiveKeys', keys: positive as string[] }
    : { method: 'label', labelMethod: 'positiveNumbers', numbers: positive as number[] };
}

export function findFeature(spec: ResolvedSpec, name: string): Feature {
  const feature = spec.features.find((other) => other.name === name);
  if (feature !== undefined) return feature;
  const guess = nearest(
    String(name),
    spec.features.map((other) => other.name),
  );
  throw new SerrateError('BAD_OPTION', `the spec has no feature "${name}". Did you mean "${guess}"?`);
}

/** A vocabulary that the model lacks is being fitted: its keys are only checked. */
export function makePlan(model: Model, selection: Selection): Plan {
  const { spec } = model;
  const chosen = selection.features?.map((name) => findFeature(spec, name)) ?? spec.features;
  const features = spec.features.filter((feature) => chosen.includes(feature));
  const isGiven = (label: Label): boolean =>
    selection.labelColumns !== undefined &&
    columnsOf(label).every((column) => selection.labelColumns?.includes(column));
  const sampleWeights = spec.sampleWeights.filter(isGiven);
  const labels = [...spec.labels.filter(isGiven), ...sampleWeights];

  const { keptText = [], keepsRowNumbers } = selection;
  const inputs = [...new Set([...features, ...labels].flatMap(columnsOf)), ...keptText];
  const inputsOf = (reader: Feature | Label): number[] => columnsOf(reader).map((column) => inputs.indexOf(column));
  const outputs = [
    ...features.map(
      (feature): OutputPlan => ({
        name: feature.name,
        role: feature.kind,
        type: feature.kind === 'dense' ? 'float32' : spec.idType,
        inputs: inputsOf(feature),
        ...featureDetails(model, feature),
      }),
    ),
    ...labels.map(
      (label): OutputPlan => ({
        name: label.name,
        role: 'label',
        type: label.type,
        inputs: inputsOf(label),
        ...labelDetails(label),
      }),
    ),
  ];
  for (const name of keptText)
    outputs.push({ name, role: 'kept', method: 'text', type: 'bytes', inputs: [inputs.lastIndexOf(name)] });
  if (keepsRowNumbers)
    outputs.push({ name: '', role: 'kept', method: 'label', type: 'int64', inputs: [inputs.length] });
  const uses = inputs.map((name): ColumnUse => {
    const readers = features.filter((feature) => columnsOf(feature).includes(name));
    return { name, holdsKeys: !readers.every(readsNumbers), isSequence: readers.some(({ sequence }) => sequence) };
  });
  const purpose = { featureColumns: [...new Set(features.flatMap(columnsOf))], labelColumns: labelColumnsOf(spec) };
  return { outputs, inputs, uses, purpose, idType: spec.idType, sampleWeightCount: sampleWeights.length };
}

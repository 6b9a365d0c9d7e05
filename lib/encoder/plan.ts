import type { OutputPlan, SamplingPlan } from '../addon/types.ts';
import type { BatchShape } from '../batch/layout.ts';
import { SerrateError } from '../error.ts';
import type { ColumnUse } from '../formats/objects.ts';
import type { Purpose } from '../formats/part.ts';
import { nearest } from '../nearest.ts';
import { type Arrangement, arrangeFeatures, type Mode } from '../sampling/arrange.ts';
import { arrangeEdges } from '../sampling/arrange-edges.ts';
import { columnsOf } from '../spec/features.ts';
import type { Feature, Label, ResolvedSpec } from '../spec/schema.ts';
import type { Model } from './model.ts';
import { type Draft, draftFeature, draftLabel } from './outputs.ts';

/** Which outputs a call wants. */
export interface Selection {
  mode: Mode;
  features?: readonly string[];
  /** The labels and weights that read these columns, or none, are given. Undefined gives no labels at all. */
  labelColumns?: readonly string[];
  /** Those of the spec's optional columns that the input lacks. */
  absent?: readonly string[];
  /** Columns of text files to pass through. */
  keptText?: readonly string[];
  /** Passes through one more int64 input, after those that `inputs` names. */
  keepsRowNumbers?: boolean;
  output?: 'host' | 'device';
}

/** A selection of a model as the addon runs it. */
export interface Plan extends BatchShape {
  outputs: OutputPlan[];
  sampling?: SamplingPlan;
  /** The columns that the outputs' `inputs` count in. */
  inputs: string[];
  uses: ColumnUse[];
  purpose: Pick<Purpose, 'featureColumns' | 'labelColumns'>;
}

export function labelColumnsOf({ labels, sampleWeights }: ResolvedSpec): string[] {
  return [...new Set([...labels, ...sampleWeights].flatMap(columnsOf))];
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

function labelDrafts(labels: Label[], { labelColumns, absent = [] }: Selection): Draft[] {
  const isAbsent = ({ isOptional, column = '' }: Label): boolean => isOptional === true && absent.includes(column);
  return labels
    .map((label) => draftLabel(isAbsent(label) ? { name: label.name, type: label.type, value: 1 } : label))
    .filter(({ columns }) => labelColumns !== undefined && columns.every((column) => labelColumns.includes(column)));
}

function planOf(spec: ResolvedSpec, { drafts, sampling }: Arrangement, selection: Selection): Plan {
  const labels = labelDrafts(spec.labels, selection).map((draft): Draft => ({ ...draft, duty: 'label' }));
  const sampleWeights = labelDrafts(spec.sampleWeights, selection);
  const all = [...drafts, ...labels, ...sampleWeights];
  const { keptText = [], keepsRowNumbers } = selection;
  const inputs = [...new Set(all.flatMap(({ columns }) => columns)), ...keptText];
  const outputs = all.map(
    ({ columns, ...output }): OutputPlan => ({ ...output, inputs: columns.map((column) => inputs.indexOf(column)) }),
  );
  for (const name of keptText)
    outputs.push({ name, role: 'kept', method: 'text', type: 'bytes', inputs: [inputs.lastIndexOf(name)] });
  if (keepsRowNumbers)
    outputs.push({ name: '', role: 'kept', method: 'label', type: 'int64', inputs: [inputs.length] });
  const isForDevice = selection.output === 'device';
  // Nothing there could make them on demand.
  if (isForDevice) for (const output of outputs) output.hasLengths = true;
  const uses = inputs.map((name): ColumnUse => {
    const readers = drafts.filter(({ columns }) => columns.includes(name));
    const holdsKeys = readers.some(({ method }) => method !== 'number' && method !== 'buckets');
    return { name, holdsKeys, isSequence: readers.some(({ isSequence }) => isSequence) };
  });
  const featureColumns = [...new Set(drafts.flatMap(({ columns }) => columns))];
  const purpose = { featureColumns, labelColumns: labelColumnsOf(spec) };
  return {
    outputs,
    sampling,
    isForDevice,
    inputs,
    uses,
    purpose,
    idType: spec.idType,
    sampleWeightCount: sampleWeights.length,
  };
}

export function makePlan(model: Model, selection: Selection): Plan {
  const { spec } = model;
  const { mode, absent = [] } = selection;
  if (spec.edges !== undefined) return planOf(spec, arrangeEdges(model, spec.edges, mode), selection);
  const chosen = selection.features?.map((name) => findFeature(spec, name)) ?? spec.features;
  const features = spec.features.filter((feature) => chosen.includes(feature));
  return planOf(spec, arrangeFeatures(model, { features, mode, absent }), selection);
}

/** Some features alone, each read from its own columns. */
export function plainPlan(model: Model, features: Feature[]): Plan {
  return planOf(model.spec, { drafts: features.map((feature) => draftFeature(model, feature)) }, { mode: 'predict' });
}

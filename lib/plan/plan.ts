import type { ColumnUse } from '../arrow/objects.ts';
import type { BatchShape } from '../batch/layout.ts';
import { cached, placeIn } from '../core/cached.ts';
import { SerrateError } from '../core/error.ts';
import { nearest } from '../core/nearest.ts';
import { inputsOf, partsOf } from '../ops/term.ts';
import type { OpenOptions } from '../sources/part.ts';
import { type Columns, plainColumnsOf, storedColumnsOf } from '../spec/derived.ts';
import { columnsOf, featureNamed, samplerKeysOf } from '../spec/features.ts';
import type { Feature, Label, ResolvedSpec } from '../spec/schema.ts';
import { columnKindsOf } from './column-kinds.ts';
import { edgeOutputs } from './edges.ts';
import { canMake, columnsWithout, keySourcesOf } from './joins.ts';
import type { Model } from './model.ts';
import { suppliedColumnsOf } from './optional-columns.ts';
import { featureOutput, labelOutput, type Output } from './outputs.ts';
import {
  checkJoinedItemColumns,
  itemTableColumnsOf,
  type Mode,
  type SampledOutputs,
  sampledOutputs,
} from './sampling.ts';
import { forTraining } from './statistics.ts';
import { termsOf, withTerms } from './terms.ts';

/** Which outputs a call wants. */
export interface Selection {
  /** The plan's `sharedInputs`. */
  sharedInputs?: readonly number[];
  mode: Mode;
  /** Whether target statistics leave out each row's fold. By default, in `train`. */
  isTraining?: boolean;
  features?: readonly string[];
  /** The labels and weights that read these columns, or none, are given. Undefined gives no labels at all. */
  labelColumns?: readonly string[];
  /** Those of the spec's optional columns that the input lacks. */
  absent?: readonly string[];
  /** For a fit: a sampler's key columns that the input has, to be looked for in its tables. */
  keyColumns?: readonly string[];
  /** Columns to pass through as bytes. They are the last of the plan's inputs. */
  kept?: readonly string[];
  output?: 'host' | 'device';
}

/** A selection of a model as the addon runs it. */
export interface Plan extends BatchShape {
  /** The places of the inputs that have one value for all rows. */
  sharedInputs?: readonly number[];
  outputs: Output[];
  /** The source's columns, in the order that a reader gives them. */
  inputs: string[];
  uses: ColumnUse[];
  /** How it makes a column of any name, where it has a spec. */
  columns?: Columns;
  opening: Pick<OpenOptions, 'featureColumns' | 'labelColumns' | 'optionalColumns' | 'alsoRead' | 'columnKinds'>;
}

export const labelColumnsOf = cached((spec: ResolvedSpec): string[] =>
  storedColumnsOf(spec, [...spec.labels, ...spec.sampleWeights].flatMap(columnsOf)),
);

export function findFeature(spec: ResolvedSpec, name: string): Feature {
  const feature = featureNamed(spec, name);
  if (feature !== undefined) return feature;
  const guess = nearest(
    String(name),
    spec.features.map((other) => other.name),
  );
  throw new SerrateError('BAD_OPTION', `the spec has no feature "${name}". Did you mean "${guess}"?`);
}

function labelOutputs(model: Model, labels: Label[], { labelColumns, absent = [] }: Selection): Output[] {
  const { spec } = model;
  const isAbsent = ({ isOptional, column = '' }: Label): boolean =>
    isOptional === true &&
    !plainColumnsOf(spec).isDerived(column) &&
    !canMake(model, [column], (name) => !absent.includes(name));
  return labels
    .map((label) => labelOutput(isAbsent(label) ? { name: label.name, type: label.type, value: 1 } : label))
    .filter(
      ({ columns }) =>
        labelColumns !== undefined &&
        storedColumnsOf(spec, columns).every((column) => placeIn(labelColumns, column) >= 0),
    );
}

const keptOutput = (name: string): Output => ({
  name,
  role: 'kept',
  type: 'bytes',
  columns: [name],
  encoder: { op: 'keepText' },
});

function planOf(
  model: Model,
  { outputs: given, sampling }: SampledOutputs,
  selection: Selection,
  columns = columnsWithout(model, selection.absent ?? []),
): Plan {
  const { spec } = model;
  const { kept = [] } = selection;
  const features = given.map((output) => withTerms(output, columns));
  const labels = labelOutputs(model, spec.labels, selection).map(
    (output): Output => ({ ...output, samplerRole: 'label' }),
  );
  const sampleWeights = labelOutputs(model, spec.sampleWeights, selection);
  const encoded = [...features, ...[...labels, ...sampleWeights].map((output) => withTerms(output, columns))];
  const inputs = [...inputsOf(encoded.flatMap(termsOf)), ...kept];
  const isForDevice = selection.output === 'device';
  // Nothing on a GPU could make the lengths on demand.
  const outputs = [...encoded, ...kept.map(keptOutput)].map((output) => ({ ...output, hasLengths: isForDevice }));

  const readBy = (test: (output: Output) => unknown): Set<string> =>
    new Set(
      features
        .filter(test)
        .flatMap(termsOf)
        .flatMap((term) => ('input' in term ? term.input : [])),
    );
  const keyed = readBy(({ shaping }) => !shaping?.isNumeric);
  for (const term of partsOf(encoded.flatMap(termsOf)))
    if ('op' in term && term.op.op === 'joinRows')
      for (const key of term.inputs) if ('input' in key) keyed.add(key.input);
  const stepped = readBy(({ isSequence }) => isSequence);
  const uses = inputs.map((name): ColumnUse => ({ name, holdsKeys: keyed.has(name), isSequence: stepped.has(name) }));
  const opening = {
    featureColumns: [...new Set([...inputsOf(features.flatMap(termsOf)), ...keySourcesOf(spec)])],
    labelColumns: labelColumnsOf(spec),
    optionalColumns: suppliedColumnsOf(model),
    alsoRead: storedColumnsOf(spec, samplerKeysOf(spec)),
    columnKinds: columnKindsOf(spec),
  };
  return {
    outputs,
    sampling,
    isForDevice,
    sharedInputs: selection.sharedInputs,
    inputs,
    uses,
    columns,
    opening,
    idType: spec.idType,
    sampleWeightCount: sampleWeights.length,
  };
}

export function makePlan(model: Model, selection: Selection): Plan {
  const { spec } = model;
  const { mode, absent = [], keyColumns } = selection;
  if (spec.edges !== undefined) return planOf(model, edgeOutputs(model, spec.edges, mode), selection);
  if (mode !== 'predict') checkJoinedItemColumns(model, absent);
  const chosen = new Set(selection.features?.map((name) => findFeature(spec, name)) ?? spec.features);
  const features = spec.features.filter((feature) => chosen.has(feature));
  const sampled = sampledOutputs(model, { features, mode, absent, keyColumns });
  if (selection.isTraining ?? mode === 'train') sampled.outputs = sampled.outputs.map((one) => forTraining(model, one));
  return planOf(model, sampled, selection);
}

/** Some features alone, each read from its own columns: by default, those of the sampler's table. */
export function plainPlan(model: Model, features: Feature[], columns = itemTableColumnsOf(model)): Plan {
  return planOf(
    model,
    { outputs: features.map((feature) => featureOutput(model, feature)) },
    { mode: 'predict' },
    columns,
  );
}

import { addon } from '../addon/addon.ts';
import type { SamplingPlan } from '../addon/graph.ts';
import type { Handle } from '../addon/handles.ts';
import { hasColumn } from '../arrow/column-names.ts';
import { cached, placeIn } from '../core/cached.ts';
import type { IdsOperator } from '../ops/ids.ts';
import type { Columns } from '../spec/derived.ts';
import { countPowerOf, fedFeatures, isFed, keyTypeOf, samplerKeyType } from '../spec/features.ts';
import { checkItemColumns, itemColumnsOf, itemSpecOf } from '../spec/item-columns.ts';
import { keyColumnsOf } from '../spec/joins.ts';
import type { Sampler } from '../spec/sampling-schema.ts';
import type { Feature, ResolvedSpec } from '../spec/schema.ts';
import { canReach, columnsWithout, joinHolding, keySourcesOf } from './joins.ts';
import type { Model } from './model.ts';
import { featureOutput, type Output, refusingMissing } from './outputs.ts';
import { listLevelsInTable, type Tables } from './tables.ts';
import { listLevelsOf } from './terms.ts';
import { levelsOf, mostRowsPerRow } from './tree-levels.ts';

/** What a plan is for. `fit` refuses the rows that training would, and `retrieve` is handed its items. */
export type Mode = 'train' | 'eval' | 'predict' | 'fit' | 'retrieve';

/** The outputs that come before the labels, and what is done with them. */
export interface SampledOutputs {
  outputs: Output[];
  sampling?: SamplingPlan;
}

export interface FeatureSelection {
  features: Feature[];
  mode: Mode;
  /** Those of the spec's optional columns that the input lacks. */
  absent: readonly string[];
  keyColumns?: readonly string[];
}

type KeyOutput = Output & { encoder: IdsOperator & { op: 'lookup' } };

export const isSampling = (mode: Mode): boolean => mode === 'train' || mode === 'eval';

/** An array of the batch that the sampler makes. */
export function samplerOutput(field: NonNullable<Output['field']>): Output {
  const made = {
    name: field,
    field,
    role: 'label',
    rowSource: 'sampler',
    columns: [],
  } satisfies Partial<Output>;
  return field === 'itemProbabilities'
    ? { ...made, type: 'float32', samplerRole: 'probabilities' }
    : { ...made, type: 'int32', samplerRole: field === 'accidentalHits' ? 'hits' : 'indices' };
}

/** The columns of the rows of the sampler's table, to which the spec's joins and expressions apply as to an input's. */
export const itemTableColumnsOf = cached(({ spec, joins, tables }: Model): Columns => {
  const held = joins?.flatMap(({ columns }) => columns) ?? [];
  const absent = held.filter((name) => !hasColumn(name, tables?.raw.items.names ?? []));
  return columnsWithout({ spec: itemSpecOf(spec), joins }, absent);
});

/** The rule of `checkItemColumns`, once it is known which columns an input gets from joins. */
export function checkJoinedItemColumns({ spec, joins, tables }: Model, absent: readonly string[]): void {
  if (joins === undefined || tables === undefined) return;
  const keyOf = (column: string): string[] => {
    const join = absent.includes(column) ? joinHolding({ spec, joins }, column) : undefined;
    return join === undefined ? [] : keyColumnsOf(join.spec);
  };
  const itemHas = (column: string): boolean =>
    canReach({ spec: itemSpecOf(spec), joins }, column, (name) => hasColumn(name, tables.raw.items.names));
  checkItemColumns(
    spec,
    keyOf,
    keySourcesOf(spec).filter((column) => !itemHas(column)),
  );
}

/** Whether an input row gets the feature from the sampler's table. */
export function comesFromItemTable(
  model: Model,
  feature: Feature,
  { mode, absent }: Omit<FeatureSelection, 'features'>,
): boolean {
  const { spec } = model;
  const isMissed = (column: string): boolean => !canReach(model, column, (name) => placeIn(absent, name) < 0);
  const isNeverRead = mode === 'retrieve' || spec.sampler?.type === 'sequence';
  return isFed(spec, feature) && (isNeverRead || itemColumnsOf(spec, [feature]).some(isMissed));
}

/** A key's number in a table. One that is missing or unknown gets the number after the last. */
function keyOutput(
  spec: ResolvedSpec,
  samplerRole: 'item' | 'user',
  column: string,
  vocabulary: Handle<'vocabulary'>,
): KeyOutput {
  const keys = { keyType: samplerKeyType(spec, column), fill: '' };
  const unknown = { unknownIds: 1, firstUnknownId: addon().describeVocabulary(vocabulary).keys };
  const encoder = { op: 'lookup', type: 'int32', keys, vocabulary, ...unknown } as const;
  return { name: column, role: 'key', type: 'int32', samplerRole, columns: [column], encoder };
}

/** Makes a key that is missing or unknown a bad row. */
function requiringKnownKey(output: KeyOutput, where: string, cure = ''): Output {
  const { encoder } = output;
  return refusingMissing(
    { ...output, encoder: { ...encoder, keys: { keyType: encoder.keys.keyType }, unknownIds: 0 } as IdsOperator },
    `the item's id is missing, and it must be ${where}. Correct the row.`,
    `is not ${where}. Add it there${cure}.`,
  );
}

/** The history and its aligned features are read with one more step, which sampling takes off again. */
function withTargetStep(output: Output, alignedWith?: string): Output {
  const own = output.shaping?.sequence as NonNullable<Feature['sequence']>;
  const sequence = {
    ...own,
    maxLength: own.maxLength && own.maxLength + 1,
    alignedWith: alignedWith ?? own.alignedWith,
  };
  return { ...output, shaping: { ...output.shaping, sequence }, dropsLastStep: true };
}

function itemOutputs(model: Model, sampler: Sampler, tables: Tables, selection: FeatureSelection): Output[] {
  const { spec } = model;
  const { features, mode, keyColumns = [] } = selection;
  const isDrawing = isSampling(mode) || mode === 'fit';
  const item = keyOutput(spec, 'item', sampler.id, tables.keys);
  if (sampler.type === 'sequence') {
    const history = spec.features.find(({ name }) => name === sampler.history) as Feature;
    const { name, columns, shaping: { bracketed, sequence } = {} } = withTargetStep(featureOutput(model, history));
    const steps = { ...item, name, columns, isSequence: true, shaping: { bracketed, sequence } };
    return isDrawing ? [requiringKnownKey(steps, 'in the item table')] : [];
  }
  if (sampler.type === 'tdm' && isDrawing)
    return [
      requiringKnownKey(
        keyOutput(spec, 'item', sampler.id, tables.leafKeys as Handle<'vocabulary'>),
        'a leaf of the tree',
      ),
    ];
  const isJoining = mode !== 'retrieve' && features.some((feature) => comesFromItemTable(model, feature, selection));
  const where = sampler.type === 'tdm' ? 'in the tree' : 'in the item table';
  const outputs = isJoining ? [requiringKnownKey(item, where, ", or give the input the item's columns")] : [];
  const isCounted = mode === 'fit' && countPowerOf(spec) !== undefined;
  if (!isJoining && (isSampling(mode) || isCounted || keyColumns.includes(sampler.id))) outputs.push(item);
  if (
    sampler.type === 'negative' &&
    sampler.user !== undefined &&
    (isSampling(mode) || keyColumns.includes(sampler.user))
  ) {
    outputs.push(keyOutput(spec, 'user', sampler.user, tables.userKeys));
  }
  return outputs;
}

function drawnOutputs(sampler: Sampler, tables: Tables, mode: Mode): SampledOutputs {
  if (sampler.type === 'tdm') {
    return { outputs: [], sampling: { kind: 'tdm', ...levelsOf(sampler, tables), levelWeights: sampler.levelWeights } };
  }
  const probabilities = samplerOutput('itemProbabilities');
  const { type: kind, exclude } = sampler;
  const count = mode === 'eval' ? (sampler.evalCount ?? sampler.count) : sampler.count;
  if (sampler.type === 'sequence') {
    const sampling = { kind, count, exclude, targetsEveryStep: mode === 'train' };
    return { outputs: [probabilities, samplerOutput('targetsPerRow')], sampling };
  }
  const { hard, positives, mergeGroups } = sampler;
  const sampling = {
    kind,
    count,
    exclude,
    hardCount: hard?.count,
    excludesPositives: positives !== undefined,
    mergesGroups: mergeGroups,
  };
  const outputs = [probabilities];
  if (hard) outputs.push(samplerOutput('hardNegativeIndices'));
  if (exclude === 'none') outputs.push(samplerOutput('accidentalHits'));
  return { outputs, sampling };
}

function hasItemsGroup(sampler: Sampler | undefined): boolean {
  return sampler?.type === 'sequence' || (sampler?.type === 'negative' && !sampler.mergeGroups);
}

/** Whether its ids follow from the item's key alone. Where every row is in the table, that saves a lookup. */
function isPlainId(spec: ResolvedSpec, feature: Feature): boolean {
  const { column, separator, sequence } = feature;
  if (feature.kind === 'dense' || feature.statistic || column === undefined || column !== spec.sampler?.id)
    return false;
  const isWhole = separator === undefined && sequence === undefined && !feature.weighted && feature.bracketed !== true;
  return isWhole && keyTypeOf(feature) === samplerKeyType(spec, column);
}

/** A fit has no use for joined features, which it finds in the table. */
function featureOutputs(model: Model, selection: FeatureSelection): Output[] {
  const { spec, tables } = model;
  const { sampler } = spec;
  const { mode } = selection;
  const features = selection.features.filter(
    (feature) => mode !== 'fit' || !comesFromItemTable(model, feature, selection),
  );
  const cut = sampler?.type === 'sequence' && mode !== 'predict' ? [sampler.history, ...sampler.aligned] : [];
  const fed = fedFeatures(spec);
  const isJoining = mode !== 'fit' && features.some((feature) => comesFromItemTable(model, feature, selection));
  return features.map((feature): Output => {
    const output = featureOutput(model, feature);
    if (placeIn(cut, feature.name) >= 0) return withTargetStep(output, feature.name === cut[0] ? undefined : cut[0]);
    if (!isFed(spec, feature)) return output;
    const tableListLevels =
      tables &&
      Math.max(
        ...output.columns.map((name) =>
          listLevelsOf(itemTableColumnsOf(model).operandOf(name).term, (input) =>
            listLevelsInTable(tables.raw.items, [input]),
          ),
        ),
      );
    const place = {
      tableColumn: placeIn(fed, feature),
      tableListLevels,
      ...(hasItemsGroup(sampler) && { group: 'items' as const }),
    };
    return comesFromItemTable(model, feature, selection) || (isJoining && isPlainId(spec, feature))
      ? { ...output, ...place, rowSource: 'table', columns: [], encoder: undefined }
      : { ...output, ...place, rowSource: 'inputAndTable' };
  });
}

/** Where none of the chosen features is fed by the table, nothing is drawn. */
export function sampledOutputs(model: Model, selection: FeatureSelection): SampledOutputs {
  const { spec, tables, catalog, nulls } = model;
  const { sampler } = spec;
  const { mode, features } = selection;
  const outputs = featureOutputs(model, selection);
  const masking = mode === 'train' && nulls !== undefined ? { ...spec.mask, nulls } : undefined;
  if (sampler === undefined || tables === undefined) return { outputs, sampling: masking };
  const isFeeding = features.some((feature) => isFed(spec, feature));
  const keys = isFeeding ? itemOutputs(model, sampler, tables, selection) : [];
  const drawn = isFeeding && isSampling(mode) ? drawnOutputs(sampler, tables, mode) : undefined;
  const sampling: SamplingPlan = {
    catalog,
    hasInputItems: isFeeding && sampler.type !== 'sequence',
    ...(mode === 'retrieve' && { kind: 'pairs' }),
    ...masking,
    ...drawn?.sampling,
  };
  return { outputs: [...outputs, ...keys, ...(drawn?.outputs ?? [])], sampling };
}

/** The most rows that a batch, or its items, can have. */
export function mostRows({ spec, tables }: Model, sampling: SamplingPlan | undefined, batchSize: number): number {
  const { sampler } = spec;
  const { kind, count = 0, hardCount = 0, targetsEveryStep } = sampling ?? {};
  if (kind === undefined || sampler === undefined) return batchSize;
  if (sampler.type === 'negative') return batchSize * (1 + hardCount) + count;
  if (sampler.type === 'tdm') return batchSize * mostRowsPerRow(sampler, tables as Tables);
  const maxLength = spec.features.find(({ name }) => name === sampler.history)?.sequence?.maxLength ?? Infinity;
  return batchSize * (targetsEveryStep ? maxLength : 1) * (1 + count);
}

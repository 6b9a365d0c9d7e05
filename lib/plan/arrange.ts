import { addon } from '../addon/addon.ts';
import type { SamplingPlan } from '../addon/graph.ts';
import type { Handle } from '../addon/handles.ts';
import { placeIn } from '../core/cached.ts';
import { columnsOf, countPowerOf, fedFeatures, isFed, keyTypeOf, samplerKeyType } from '../spec/features.ts';
import type { Sampler } from '../spec/sampling-schema.ts';
import type { Feature, ResolvedSpec } from '../spec/schema.ts';
import type { Model } from './model.ts';
import { type Draft, draftFeature } from './outputs.ts';
import type { Tables } from './tables.ts';
import { levelsOf, mostRowsPerRow } from './tree-levels.ts';

/** What a plan is for. `fit` refuses the rows that training would, and `retrieve` is handed its items. */
export type Mode = 'train' | 'eval' | 'predict' | 'fit' | 'retrieve';

/** The outputs that come before the labels, and what is done with them. */
export interface Arrangement {
  drafts: Draft[];
  sampling?: SamplingPlan;
}

export interface Request {
  features: Feature[];
  mode: Mode;
  /** Those of the spec's optional columns that the input lacks. */
  absent: readonly string[];
  keyColumns?: readonly string[];
}

export const isSampling = (mode: Mode): boolean => mode === 'train' || mode === 'eval';

/** An array of the batch that the sampler makes. */
export function madeDraft(field: NonNullable<Draft['field']>): Draft {
  const made = {
    name: field,
    field,
    role: 'label',
    method: 'label',
    feed: 'sampler',
    columns: [],
  } satisfies Partial<Draft>;
  return field === 'itemProbabilities'
    ? { ...made, type: 'float32', duty: 'probabilities' }
    : { ...made, type: 'int32', duty: field === 'accidentalHits' ? 'hits' : 'indices' };
}

export function isJoined(spec: ResolvedSpec, feature: Feature, { mode, absent }: Omit<Request, 'features'>): boolean {
  const isNeverRead = mode === 'retrieve' || spec.sampler?.type === 'sequence';
  return isFed(spec, feature) && (isNeverRead || columnsOf(feature).some((column) => placeIn(absent, column) >= 0));
}

/** A key's number in a table. One that is missing or unknown gets the number after the last. */
function keyDraft(spec: ResolvedSpec, duty: 'item' | 'user', column: string, vocabulary: Handle<'vocabulary'>): Draft {
  return {
    name: column,
    role: 'key',
    method: 'lookup',
    type: 'int32',
    duty,
    columns: [column],
    vocabulary,
    keyType: samplerKeyType(spec, column),
    hasFill: true,
    unknownIds: 1,
    firstUnknownId: addon().describeVocabulary(vocabulary).keys,
  };
}

/** The same where such a key makes a bad row. */
function strictly(draft: Draft, where: string, cure = ''): Draft {
  return {
    ...draft,
    hasFill: false,
    refusesMissing: true,
    unknownIds: 0,
    ifMissing: `the item's id is missing, and it must be ${where}. Correct the row.`,
    ifUnknown: `is not ${where}. Add it there${cure}.`,
  };
}

/** The history and its aligned features are read with one more step, which sampling takes off again. */
function withTargetStep(draft: Draft): Draft {
  return { ...draft, maxSteps: draft.maxSteps === undefined ? undefined : draft.maxSteps + 1, dropsLastStep: true };
}

function itemDrafts(model: Model, sampler: Sampler, tables: Tables, request: Request): Draft[] {
  const { spec } = model;
  const { features, mode, keyColumns = [] } = request;
  const isDrawing = isSampling(mode) || mode === 'fit';
  const item = keyDraft(spec, 'item', sampler.id, tables.keys);
  if (sampler.type === 'sequence') {
    const history = spec.features.find(({ name }) => name === sampler.history) as Feature;
    const { name, columns, brackets, stepDelimiter, maxSteps, keepsFirstSteps } = withTargetStep(
      draftFeature(model, history),
    );
    const steps = { ...item, name, columns, isSequence: true, brackets, stepDelimiter, maxSteps, keepsFirstSteps };
    return isDrawing ? [strictly(steps, 'in the item table')] : [];
  }
  if (sampler.type === 'tdm' && isDrawing)
    return [strictly({ ...item, vocabulary: tables.leafKeys }, 'a leaf of the tree')];
  const isJoining = mode !== 'retrieve' && features.some((feature) => isJoined(spec, feature, request));
  const where = sampler.type === 'tdm' ? 'in the tree' : 'in the item table';
  const drafts = isJoining ? [strictly(item, where, ", or give the input the item's columns")] : [];
  const isCounted = mode === 'fit' && countPowerOf(spec) !== undefined;
  if (!isJoining && (isSampling(mode) || isCounted || keyColumns.includes(sampler.id))) drafts.push(item);
  if (
    sampler.type === 'negative' &&
    sampler.user !== undefined &&
    (isSampling(mode) || keyColumns.includes(sampler.user))
  ) {
    drafts.push(keyDraft(spec, 'user', sampler.user, tables.userKeys));
  }
  return drafts;
}

function drawing(sampler: Sampler, tables: Tables, mode: Mode): Arrangement {
  if (sampler.type === 'tdm') {
    return { drafts: [], sampling: { kind: 'tdm', ...levelsOf(sampler, tables), levelWeights: sampler.levelWeights } };
  }
  const probabilities = madeDraft('itemProbabilities');
  const { type: kind, exclude } = sampler;
  const count = mode === 'eval' ? (sampler.evalCount ?? sampler.count) : sampler.count;
  if (sampler.type === 'sequence') {
    const sampling = { kind, count, exclude, targetsEveryStep: mode === 'train' };
    return { drafts: [probabilities, madeDraft('targetsPerRow')], sampling };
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
  const drafts = [probabilities];
  if (hard) drafts.push(madeDraft('hardNegativeIndices'));
  if (exclude === 'none') drafts.push(madeDraft('accidentalHits'));
  return { drafts, sampling };
}

function hasItemsGroup(sampler: Sampler | undefined): boolean {
  return sampler?.type === 'sequence' || (sampler?.type === 'negative' && !sampler.mergeGroups);
}

/** Whether its ids follow from the item's key alone. Where every row is in the table, that saves a lookup. */
function isPlainId(spec: ResolvedSpec, feature: Feature): boolean {
  const { column, separator, sequence } = feature;
  if (feature.kind === 'dense' || column === undefined || column !== spec.sampler?.id) return false;
  const isWhole = separator === undefined && sequence === undefined && !feature.weighted && feature.bracketed !== true;
  return isWhole && keyTypeOf(feature) === samplerKeyType(spec, column);
}

/** A fit has no use for joined features, which it finds in the table. */
function featureDrafts(model: Model, request: Request): Draft[] {
  const { spec } = model;
  const { sampler } = spec;
  const { mode } = request;
  const features = request.features.filter((feature) => mode !== 'fit' || !isJoined(spec, feature, request));
  const cut = sampler?.type === 'sequence' && mode !== 'predict' ? [sampler.history, ...sampler.aligned] : [];
  const fed = fedFeatures(spec);
  const isJoining = mode !== 'fit' && features.some((feature) => isJoined(spec, feature, request));
  return features.map((feature): Draft => {
    const draft = draftFeature(model, feature);
    if (placeIn(cut, feature.name) >= 0) {
      return { ...withTargetStep(draft), alignedWith: feature.name === cut[0] ? draft.alignedWith : cut[0] };
    }
    if (!isFed(spec, feature)) return draft;
    const place = { tableColumn: placeIn(fed, feature), ...(hasItemsGroup(sampler) && { group: 'items' as const }) };
    return isJoined(spec, feature, request) || (isJoining && isPlainId(spec, feature))
      ? { ...draft, ...place, feed: 'table', columns: [] }
      : { ...draft, ...place, feed: 'inputAndTable' };
  });
}

/** Where none of the chosen features is fed by the table, nothing is drawn. */
export function arrangeFeatures(model: Model, request: Request): Arrangement {
  const { spec, tables, catalog, nulls } = model;
  const { sampler } = spec;
  const { mode, features } = request;
  const drafts = featureDrafts(model, request);
  const masking = mode === 'train' && nulls !== undefined ? { ...spec.mask, nulls } : undefined;
  if (sampler === undefined || tables === undefined) return { drafts, sampling: masking };
  const isFeeding = features.some((feature) => isFed(spec, feature));
  const keys = isFeeding ? itemDrafts(model, sampler, tables, request) : [];
  const drawn = isFeeding && isSampling(mode) ? drawing(sampler, tables, mode) : undefined;
  const sampling: SamplingPlan = {
    catalog,
    hasInputItems: isFeeding && sampler.type !== 'sequence',
    ...(mode === 'retrieve' && { kind: 'pairs' }),
    ...masking,
    ...drawn?.sampling,
  };
  return { drafts: [...drafts, ...keys, ...(drawn?.drafts ?? [])], sampling };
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

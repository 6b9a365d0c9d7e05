import { addon } from '../../addon/addon.ts';
import { SerrateError } from '../../core/error.ts';
import { canMake } from '../../plan/joins.ts';
import { fittedOf, type Model } from '../../plan/model.ts';
import { optionalColumnsOf } from '../../plan/optional-columns.ts';
import { makePlan, plainPlan } from '../../plan/plan.ts';
import { comesFromItemTable } from '../../plan/sampling.ts';
import type { Part, Split } from '../../sources/part.ts';
import { absentFrom } from '../../sources/part-columns.ts';
import { closeParts, totalBytesOf } from '../../sources/source.ts';
import { ownerOf, usesVocabulary, type VocabularyFeature } from '../../spec/features.ts';
import type { Feature } from '../../spec/schema.ts';
import type { Source } from '../../spec/source.ts';
import type { Runtime } from '../encoder/runtime.ts';
import { isInEveryPart } from '../fit/job.ts';
import { tallySplits } from '../fit/tally.ts';
import { groupBy } from '../group-by.ts';
import type { ProfileSettings } from '../options.ts';
import { indexItems, itemSplit } from '../table/sampler-tables.ts';
import { openSourceWhere, parseWhere } from '../where.ts';
import {
  compare,
  countedSketchOf,
  describeFeature,
  describeVocabulary,
  fitSketchOf,
  ratesOf,
  trainedSketchOf,
} from './compare.ts';
import { type Observed, type OutputGroup, type Read, survey } from './pass.ts';
import { joinProbes, withLenientJoins } from './probes.ts';
import { mergeSketches } from './sketch.ts';
import type { FeatureProfile, Profile } from './types.ts';

type Settings = ProfileSettings & { threads: number };

/** A feature, or the two sides of a graph's table, with what was seen of it. */
interface Surveyed {
  features: Feature[];
  observed: Observed;
  isFromTable?: true;
}

/** The features are a plan's first outputs. */
function outputGroupsOf(features: Feature[]): (OutputGroup & { features: Feature[] })[] {
  const groups = groupBy([...features.keys()], (at) => features[at].node?.table ?? features[at]);
  return [...groups.values()].map((outputs) => ({
    outputs,
    isNode: features[outputs[0]].node !== undefined,
    features: outputs.map((at) => features[at]),
  }));
}

async function surveyTable(model: Model, joined: Feature[], settings: Settings): Promise<Surveyed[]> {
  const { spec } = model;
  if (spec.sampler === undefined || model.tables === undefined || joined.length === 0) return [];
  // The encoder let go of its own index once it had encoded the items.
  const index = await indexItems(spec, spec.sampler, model.tables.raw.items);
  const tables = { ...model.tables, ...index };
  const { threads, signal, memoryLimit, top } = settings;
  const groups = outputGroupsOf(joined);
  const read: Read = (plan, wanted) =>
    tallySplits(plan, [itemSplit(tables, plan.inputs)], wanted, { threads, signal, memoryLimit, cannotSkip: true });
  const { observedOf } = await survey(plainPlan(model, joined), groups, read, top).finally(() => {
    for (const handle of [index.index, index.keys, index.leafKeys]) if (handle) addon().drop(handle);
  });
  return groups.map((own) => ({ features: own.features, observed: observedOf(own), isFromTable: true }));
}

/** A fit counts the keys of all the features that share a vocabulary together, so they are compared together. */
async function describeSharers(model: Model, owner: VocabularyFeature, all: Surveyed[], top: number) {
  const fitted = all.flatMap(({ features }) => features.map((feature) => fittedOf(model, feature)));
  const fitSketch = (await countedSketchOf(model, owner)) ?? fitSketchOf(fitted);
  const comparison = compare(mergeSketches(all.map(({ observed }) => observed.sketch)), fitSketch);
  const sharedVocabulary = all.length > 1 ? owner.name : undefined;
  return { comparison, more: { sharedVocabulary, ...describeVocabulary(model, owner, comparison, top) } };
}

async function describeAll(model: Model, surveyed: Surveyed[], top: number): Promise<FeatureProfile[]> {
  const ownerIn = ({ features: [first] }: Surveyed) => (usesVocabulary(first) ? ownerOf(model.spec, first) : undefined);
  const vocabularies = new Map<Feature | undefined, Awaited<ReturnType<typeof describeSharers>>>();
  for (const [owner, all] of groupBy(surveyed, ownerIn))
    if (owner !== undefined) vocabularies.set(owner, await describeSharers(model, owner, all, top));
  const described = surveyed.map(async (own): Promise<FeatureProfile> => {
    const { features, observed, isFromTable } = own;
    const fitted = features.map((feature) => fittedOf(model, feature));
    const trained = await trainedSketchOf(model, features[0]);
    const { comparison = compare(observed.numbers ?? observed.sketch, trained ?? fitSketchOf(fitted)), more } =
      vocabularies.get(ownerIn(own)) ?? {};
    const figures = { ...describeFeature(features[0], observed, fitted, comparison), ...more };
    // A table holds each item once, which says nothing of how often the source has it.
    return isFromTable ? { ...figures, drift: undefined, isFromTable } : figures;
  });
  return Promise.all(described);
}

/** Where the fit's unknown keys were not counted, all of the source's are taken for new. */
function urgencyOf({ drift = 0, unknownRate = 0, fit }: FeatureProfile): number {
  return Math.max(drift, fit?.unknownRate === undefined ? unknownRate : 0);
}

/** A profile trains nothing, so it does not matter which fold a row falls in. */
const inAnyOrder = (split: Split): Split => ({ ...split, native: { ...split.native, isUnordered: false } });

async function profileParts(model: Model, parts: Part[], settings: Settings): Promise<Profile> {
  const { spec } = model;
  const absent = await absentFrom(parts, optionalColumnsOf(model));
  const isRead = groupBy(spec.features, (feature) => !comesFromItemTable(model, feature, { mode: 'fit', absent }));
  const exists = (name: string): boolean => isInEveryPart(name, parts);
  const keyColumns =
    spec.sampler?.type === 'negative' ? [spec.sampler.id].filter((id) => canMake(model, [id], exists)) : [];
  // The fit's side of a target statistic leaves out a fold, so this side must too.
  const plan = makePlan(withLenientJoins(model), { mode: 'fit', isTraining: true, absent, keyColumns });
  const groups = outputGroupsOf(isRead.get(true) ?? []);
  const item = plan.outputs.findIndex(({ samplerRole }) => samplerRole === 'item');
  const read: Read = (own, wanted) =>
    tallySplits(
      own,
      parts.flatMap((part) => part.read({ inputs: own.inputs }).map(inAnyOrder)),
      wanted,
      { ...settings, job: 'profile', totalBytes: totalBytesOf(parts) },
    );
  const items = item < 0 ? [] : [{ outputs: [item] }];
  const outputs = [...plan.outputs];
  const joins = joinProbes(model, plan).map(({ join, output }) => ({ join, outputs: [outputs.push(output) - 1] }));
  const {
    rows,
    badRows,
    filteredRows = 0,
    observedOf,
  } = await survey({ ...plan, outputs }, [...groups, ...items, ...joins], read, settings.top);
  if (rows === 0) {
    const cause = badRows > 0 ? `, as all ${badRows} were skipped as bad` : '';
    throw new SerrateError(
      'BAD_DATA',
      `there are no rows to profile${cause}. Check the source${filteredRows > 0 ? ', and "where"' : ''}.`,
      {
        file: parts[0]?.file,
      },
    );
  }
  const surveyed = groups.map((own): Surveyed => ({ features: own.features, observed: observedOf(own) }));
  surveyed.push(...(await surveyTable(model, isRead.get(false) ?? [], settings)));
  const features = await describeAll(model, surveyed, settings.top);
  for (const own of items) features.push({ name: outputs[item].name, kind: 'item', ...ratesOf(observedOf(own)) });
  for (const own of joins) {
    const { values, unknownRate, refuses } = ratesOf(observedOf(own));
    const isStrict = own.join.spec.unmatched === 'error';
    features.push({
      name: outputs[own.outputs[0]].name,
      kind: 'join',
      values,
      unknownRate,
      ...(isStrict && { refuses }),
    });
  }
  features.sort((a, b) => urgencyOf(b) - urgencyOf(a));
  // What is undefined is left out.
  return JSON.parse(JSON.stringify({ rows, badRows, filteredRows, fitRows: model.fitted?.rows ?? 0, features }));
}

export function profile(runtime: Runtime, source: Source, settings: ProfileSettings): Promise<Profile> {
  const { model, threads } = runtime;
  return runtime.use(async () => {
    settings.signal?.throwIfAborted();
    const { opening } = makePlan(model, { mode: 'fit' });
    const input = { ...model.spec.input, ...settings.input };
    const where = parseWhere(settings.where, model.spec);
    const parts = await openSourceWhere(
      source,
      { ...opening, input },
      { where, model: withLenientJoins(model), signal: settings.signal },
    );
    try {
      return await profileParts(model, parts, { ...settings, threads });
    } finally {
      await closeParts(parts);
    }
  });
}

import { availableParallelism } from 'node:os';
import { hasColumn } from '../../arrow/column-names.ts';
import { placeIn } from '../../core/cached.ts';
import { SerrateError } from '../../core/error.ts';
import { canMake, canReach } from '../../plan/joins.ts';
import type { Model } from '../../plan/model.ts';
import { optionalColumnsOf } from '../../plan/optional-columns.ts';
import { labelColumnsOf, makePlan } from '../../plan/plan.ts';
import { comesFromItemTable } from '../../plan/sampling.ts';
import { foldsOf } from '../../plan/statistics.ts';
import type { Part, Split } from '../../sources/part.ts';
import { absentFrom, knownInputsOf } from '../../sources/part-columns.ts';
import { closeParts, openSource, totalBytesOf } from '../../sources/source.ts';
import { storedColumnsOf } from '../../spec/derived.ts';
import {
  columnsOf,
  countPowerOf,
  fedFeatures,
  needsStatistics,
  targetLabels,
  type VocabularyFeature,
  vocabularyOwners,
} from '../../spec/features.ts';
import type { resolveWithTables } from '../../spec/resolve.ts';
import type { Feature } from '../../spec/schema.ts';
import type { Source } from '../../spec/source.ts';
import { sourcesOf } from '../encoder/leaks.ts';
import { givenVocabularies } from '../encoder/vocabularies.ts';
import { blameStaleCount, indexedSplits } from '../loader/blocks.ts';
import { RowIndex } from '../loader/row-index.ts';
import type { FitSettings } from '../options.ts';
import { openJoins } from '../table/joins.ts';
import { openTables } from '../table/sampler-tables.ts';
import { parseWhere } from '../where.ts';
import type { BaseFit } from './extend.ts';
import { KeySums } from './key-sums.ts';
import type { Share } from './share.ts';
import { defaultMemoryLimit, type FitCounts, type TallyTarget, tallySplits, vocabularyIndexOf } from './tally.ts';
import { type TableTally, tallyTable } from './tally-table.ts';

/** A fit under way. */
export interface FitJob {
  /** The model so far: the spec, with its given vocabularies and its tables. */
  draft: Model;
  /** The features whose vocabularies are being counted. The items' popularity is counted after them. */
  owners: VocabularyFeature[];
  /** The optional columns that the source lacks. */
  absent: string[];
  /** The features that are read from the sampler's item table, as the source lacks their columns. */
  joined: Feature[];
  inherited: BaseFit;
  /** The caller drops them. */
  sums: KeySums;
  settings: Partial<FitSettings>;
}

export function fitJobOf(draft: Model, absent: string[], inherited: BaseFit, settings: FitJob['settings']): FitJob {
  const { spec, vocabularies } = draft;
  const owners = vocabularyOwners(spec).filter(({ name }) => !vocabularies.has(name));
  const joined = spec.features.filter((feature) => comesFromItemTable(draft, feature, { mode: 'fit', absent }));
  const uncounted = joined.find(({ statistic }) => statistic);
  if (uncounted !== undefined) {
    const message = `the statistic of "${uncounted.name}" counts input rows, and its keys are only in the item table. Add the column to the input, or the table to "joins".`;
    throw new SerrateError('BAD_DATA', message, { column: columnsOf(uncounted).find((name) => absent.includes(name)) });
  }
  // Counts and sums each take half of a limit that they share.
  const isShared =
    spec.features.some(({ statistic }) => statistic) && (owners.length > 0 || countPowerOf(spec) !== undefined);
  const memoryLimit = settings.memoryLimit && settings.memoryLimit / (isShared ? 2 : 1);
  const sums = new KeySums(spec, { threads: settings.threads, memoryLimit: memoryLimit ?? defaultMemoryLimit() });
  return { draft, owners, absent, joined, inherited, sums, settings: { ...settings, memoryLimit } };
}

/** The caller closes the parts. */
export async function openFitJob(
  { spec, joins: givenJoins, sampler }: ReturnType<typeof resolveWithTables>,
  source: Source,
  inherited: BaseFit,
  settings: FitJob['settings'],
  ranks = 1,
): Promise<{ job: FitJob; parts: Part[] }> {
  const { opening } = makePlan({ spec, vocabularies: new Map() }, { mode: 'fit' });
  const input = { ...spec.input, ...settings.input };
  const where = parseWhere(settings.where, spec);
  const own = { ...opening, input, sharing: { index: settings.index, ranks, purpose: 'fit' } };
  let parts = await openSource(source, where?.opening(own) ?? own, settings.signal);
  try {
    const vocabularies = await givenVocabularies(spec, [...inherited.vocabularies.keys()]);
    const joins = await openJoins(spec, givenJoins, settings, where?.storedColumns);
    const draft = { spec, vocabularies, joins, tables: await openTables({ spec, joins }, sampler, settings) };
    parts = (await where?.filter(parts, own, draft)) ?? parts;
    return { job: fitJobOf(draft, await absentFrom(parts, optionalColumnsOf(draft)), inherited, settings), parts };
  } catch (error) {
    await closeParts(parts);
    throw error;
  }
}

function requestFor({ draft, owners, inherited, sums }: FitJob, feature: Feature): TallyTarget {
  return {
    feature,
    vocabulary: vocabularyIndexOf(draft.spec, feature, owners),
    sums: sums.handleOf(feature),
    needsStatistics: needsStatistics(feature) && !inherited.features.has(feature.name),
  };
}

/** Undefined where there is no sampler. */
export async function tallyItems(job: FitJob): Promise<TableTally | undefined> {
  const { draft, owners, joined, settings } = job;
  const requests = fedFeatures(draft.spec)
    .filter(({ statistic }) => !statistic)
    .map((feature) => requestFor(job, feature));
  return draft.tables && tallyTable(draft, draft.tables, { requests, vocabularies: owners.length, joined }, settings);
}

/** A part so empty that it has no columns does not count. */
export function isInEveryPart(column: string, parts: readonly Part[]): boolean {
  return parts.every((part) => part.columns === undefined || hasColumn(column, knownInputsOf(part)));
}

/** Reads a share of the parts, or all of them. Every part is checked first, so that all shards fail alike. */
export async function tallyInput(job: FitJob, parts: Part[], share: Share = { parts }): Promise<FitCounts> {
  const { draft, owners, absent, joined, settings } = job;
  const { spec } = draft;
  // Labels are checked where they exist, so that a fit skips the rows that training will.
  const exists = (name: string): boolean => isInEveryPart(name, parts);
  const summedColumns = storedColumnsOf(spec, targetLabels(spec).flatMap(columnsOf));
  const labelColumns = labelColumnsOf(spec).filter(
    (column) => summedColumns.includes(column) || canReach(draft, column, exists),
  );
  const keyColumns =
    spec.sampler?.type === 'negative'
      ? [spec.sampler.id, spec.sampler.user ?? []].flat().filter((column) => canMake(draft, [column], exists))
      : [];
  const plan = makePlan(draft, { mode: 'fit', labelColumns, absent, keyColumns });
  const requests = spec.features.filter((one) => placeIn(joined, one) < 0).map((one) => requestFor(job, one));
  const countsItems = countPowerOf(spec) !== undefined;
  for (const { samplerRole } of plan.outputs) {
    if (samplerRole !== 'item' && samplerRole !== 'user') continue;
    requests.push({
      keys: samplerRole,
      needsMatch: true,
      vocabulary: samplerRole === 'item' && countsItems ? owners.length : undefined,
    });
  }

  const wanted = { inputs: plan.inputs };
  const index = new RowIndex(settings.index);
  const whole = new Map(parts.map((part) => [part, part.read(wanted)]));
  const counting = {
    index: settings.index,
    threads: settings.threads ?? availableParallelism(),
    signal: settings.signal,
  };
  const indexed = await indexedSplits(share.parts, wanted, counting);
  const watched = (part: Part): Split[] => {
    const own = whole.get(part) ?? [];
    return index.keeps(part) ? index.watch(part, own) : own;
  };
  const splits = share.splits?.(wanted) ?? share.parts.flatMap((part) => indexed.get(part) ?? watched(part));
  const targets = spec.features.filter(foldsOf);
  const sources = targets.length > 0 ? await sourcesOf(parts, settings.where) : [];
  for (const { name } of targets) job.sums.addSources(name, sources);
  const counted = await tallySplits(
    plan,
    splits,
    { requests, vocabularies: owners.length + Number(countsItems) },
    {
      ...settings,
      totalBytes: share.splits ? undefined : totalBytesOf(share.parts),
      onSplit: (split, summary) => index.record(split, summary),
    },
  ).catch((error) => blameStaleCount(error, parts, counting));
  await index.save();
  return counted;
}

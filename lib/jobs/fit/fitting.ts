import { hasColumn } from '../../arrow/column-names.ts';
import { placeIn } from '../../core/cached.ts';
import { isJoined } from '../../plan/arrange.ts';
import type { Model } from '../../plan/model.ts';
import { labelColumnsOf, makePlan } from '../../plan/plan.ts';
import type { Part } from '../../sources/part.ts';
import { absentFrom, closeParts, openSource, totalBytesOf } from '../../sources/source.ts';
import {
  countPowerOf,
  fedFeatures,
  needsStatistics,
  optionalColumnsOf,
  type VocabularyFeature,
  vocabularyOwners,
} from '../../spec/features.ts';
import type { resolveWithTables } from '../../spec/resolve.ts';
import type { Feature } from '../../spec/schema.ts';
import type { Source } from '../../spec/source.ts';
import { givenVocabularies } from '../encoder/vocabularies.ts';
import { RowIndex } from '../loader/row-index.ts';
import type { FitSettings } from '../options.ts';
import { openTables } from '../table/tables.ts';
import type { Inheritance } from './extend.ts';
import type { Share } from './share.ts';
import { type Counted, countedAs, type Tallied, tallySplits } from './tally.ts';
import { type TableTally, tallyTable } from './tally-table.ts';

/** A fit under way. */
export interface Fitting {
  /** With its given vocabularies and its tables. */
  draft: Model;
  /** Of the vocabularies being counted. The items' popularity is counted after them. */
  owners: VocabularyFeature[];
  /** The optional columns that the source lacks, and the features that come from the table instead. */
  absent: string[];
  joined: Feature[];
  inherited: Inheritance;
  settings: Partial<FitSettings>;
}

export function fittingOf(
  draft: Model,
  absent: string[],
  inherited: Inheritance,
  settings: Fitting['settings'],
): Fitting {
  const { spec, vocabularies } = draft;
  const owners = vocabularyOwners(spec).filter(({ name }) => !vocabularies.has(name));
  const joined = spec.features.filter((feature) => isJoined(spec, feature, { mode: 'fit', absent }));
  return { draft, owners, absent, joined, inherited, settings };
}

/** The caller closes the parts. */
export async function openFitting(
  { spec, sampler }: ReturnType<typeof resolveWithTables>,
  source: Source,
  inherited: Inheritance,
  settings: Fitting['settings'],
): Promise<{ fitting: Fitting; parts: Part[] }> {
  const { opening } = makePlan({ spec, vocabularies: new Map() }, { mode: 'fit' });
  const input = { ...spec.input, ...settings.input };
  const parts = await openSource(source, { ...opening, input, threads: settings.threads }, settings.signal);
  try {
    const vocabularies = await givenVocabularies(spec, [...inherited.vocabularies.keys()]);
    const draft = { spec, vocabularies, tables: await openTables(spec, sampler, settings) };
    return { fitting: fittingOf(draft, await absentFrom(parts, optionalColumnsOf(spec)), inherited, settings), parts };
  } catch (error) {
    await closeParts(parts);
    throw error;
  }
}

function requestFor({ draft, owners, inherited }: Fitting, feature: Feature): Tallied {
  return {
    feature,
    vocabulary: countedAs(draft.spec, feature, owners),
    needsStatistics: needsStatistics(feature) && !inherited.features.has(feature.name),
  };
}

/** Undefined where there is no sampler. */
export async function tallyItems(fitting: Fitting): Promise<TableTally | undefined> {
  const { draft, owners, joined, settings } = fitting;
  const requests = fedFeatures(draft.spec).map((feature) => requestFor(fitting, feature));
  return draft.tables && tallyTable(draft, draft.tables, { requests, vocabularies: owners.length, joined }, settings);
}

/** Reads a share of the parts, or all of them. Every part is checked first, so that all shards fail alike. */
export async function tallyInput(fitting: Fitting, parts: Part[], share: Share = { parts }): Promise<Counted> {
  const { draft, owners, absent, joined, settings } = fitting;
  const { spec } = draft;
  // Labels are checked where they exist, so that a fit skips the rows that training will.
  const exists = (name: string): boolean =>
    parts.every(({ columns }) => columns === undefined || hasColumn(name, columns));
  const labelColumns = labelColumnsOf(spec).filter(exists);
  const keyColumns =
    spec.sampler?.type === 'negative' ? [spec.sampler.id, spec.sampler.user ?? []].flat().filter(exists) : [];
  const plan = makePlan(draft, { mode: 'fit', labelColumns, absent, keyColumns });
  const requests = spec.features.filter((one) => placeIn(joined, one) < 0).map((one) => requestFor(fitting, one));
  const countsItems = countPowerOf(spec) !== undefined;
  for (const { duty } of plan.outputs) {
    if (duty !== 'item' && duty !== 'user') continue;
    requests.push({
      keys: duty,
      needsMatch: true,
      vocabulary: duty === 'item' && countsItems ? owners.length : undefined,
    });
  }

  const wanted = { inputs: plan.inputs };
  const index = new RowIndex(settings.index);
  const whole = new Map(parts.map((part) => [part, part.read(wanted)]));
  const splits = share.splits?.(wanted) ?? share.parts.flatMap((part) => index.watch(part, whole.get(part) ?? []));
  const counted = await tallySplits(
    plan,
    splits,
    { requests, vocabularies: owners.length + Number(countsItems) },
    {
      ...settings,
      totalBytes: share.splits ? undefined : totalBytesOf(share.parts),
      onSplit: (split, summary) => index.record(split, summary),
    },
  );
  await index.save();
  return counted;
}

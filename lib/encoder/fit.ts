import { addon } from '../addon/addon.ts';
import type { Ranking, Tally } from '../addon/types.ts';
import { SerrateError } from '../error.ts';
import { hasColumn } from '../formats/columns.ts';
import type { Part } from '../formats/part.ts';
import { RowIndex } from '../loader/row-index.ts';
import { absentFrom, closeParts, openSource, type Source, totalBytesOf } from '../loader/source.ts';
import { isJoined } from '../sampling/arrange.ts';
import { prepareSampling } from '../sampling/prepare.ts';
import { openTables } from '../sampling/tables.ts';
import { type TableTally, tallyTable } from '../sampling/tally-table.ts';
import {
  countPowerOf,
  firstToFit,
  isFed,
  maskedFeatures,
  needsStatistics,
  optionalColumnsOf,
  type VocabularyFeature,
  vocabularyOwners,
} from '../spec/features.ts';
import { resolveWithTables } from '../spec/resolve.ts';
import type { Feature, Spec } from '../spec/schema.ts';
import { findGpu } from './devices.ts';
import { type Encoder, encoderOver, modelOf } from './encoder.ts';
import { type Inheritance, inherit } from './extend.ts';
import { type FittedFeature, type Model, type Vocabulary, vocabularyTableSize } from './model.ts';
import { type FitOptions, type FitSettings, readOptions, schemas } from './options.ts';
import { labelColumnsOf, makePlan } from './plan.ts';
import { Runtime } from './runtime.ts';
import { fitStatistics, statisticsRequest } from './statistics.ts';
import { type Counted, countedAs, countedFillOf, missingOf, type Request, rankCounts, tallySplits } from './tally.ts';
import { givenVocabularies, rankingOf, vocabularyOver } from './vocabularies.ts';

/** A fit under way. */
interface Fitting {
  /** With its given vocabularies and its tables. */
  draft: Model;
  /** Of the vocabularies being counted. The items' popularity is counted after them. */
  owners: VocabularyFeature[];
  inherited: Inheritance;
  settings: FitSettings;
}

function requestFor({ draft, owners, inherited }: Fitting, feature: Feature): Request {
  return {
    feature,
    width: feature.kind === 'dense' ? feature.width : 1,
    vocabulary: countedAs(draft.spec, feature, owners),
    ...(needsStatistics(feature) && !inherited.features.has(feature.name) && statisticsRequest(feature)),
  };
}

async function tallyInput(fitting: Fitting, parts: Part[], absent: string[], joined: Feature[]): Promise<Counted> {
  const { draft, owners, settings } = fitting;
  const { spec } = draft;
  // Labels are checked where they exist, so that a fit skips the rows that training will.
  const labelColumns = labelColumnsOf(spec).filter((name) =>
    parts.every(({ columns }) => columns === undefined || hasColumn(name, columns)),
  );
  const plan = makePlan(draft, { mode: 'fit', labelColumns, absent });
  const requests = spec.features.filter((one) => !joined.includes(one)).map((one) => requestFor(fitting, one));
  const countsItems = countPowerOf(spec) !== undefined;
  if (countsItems) requests.push({ vocabulary: owners.length });
  const index = new RowIndex(settings.index);
  const splits = parts.flatMap((part) => index.watch(part, part.read({ inputs: plan.inputs })));
  const counted = await tallySplits(
    plan,
    splits,
    { requests, vocabularies: owners.length + Number(countsItems) },
    {
      ...settings,
      totalBytes: totalBytesOf(parts),
      onSplit: (split, summary) => index.record(split, summary),
    },
  );
  await index.save();
  return counted;
}

async function rankVocabularies(
  { draft, owners, inherited, settings }: Fitting,
  counted: Counted,
  table: TableTally | undefined,
): Promise<Pick<Model, 'vocabularies' | 'popularity'>> {
  const rankings = owners.map(({ name, ids }, number): Ranking => {
    const base = inherited.vocabularies.get(name);
    const extending = base && { base: base.handle, firstId: vocabularyTableSize(ids, base) };
    const requiredKeys = maskedFeatures(draft.spec).flatMap((feature) =>
      countedAs(draft.spec, feature, owners) === number ? (countedFillOf(feature) ?? []) : [],
    );
    return { ...rankingOf(ids), requiredKeys, ...table?.keys[number], ...extending };
  });
  const { popularity: earlier } = inherited;
  if (counted.values.length > owners.length)
    rankings.push({ minCount: 1, firstId: earlier?.keys ?? 0, base: earlier?.handle });
  const ranked = await rankCounts(counted, rankings, settings.threads);
  const own = owners.map(({ name }, number): [string, Vocabulary] => {
    const { vocabulary, distinctKeys } = ranked[number];
    const base = inherited.vocabularies.get(name);
    const values = (base?.counted?.values ?? 0) + counted.values[number] + (table?.keys[number].values ?? 0);
    const isCountedWhole = base === undefined || base.counted !== undefined;
    return [name, vocabularyOver(vocabulary, isCountedWhole ? { values, distinctKeys } : undefined)];
  });
  const items = ranked.at(owners.length);
  return {
    vocabularies: new Map([...draft.vocabularies, ...own]),
    popularity: items && vocabularyOver(items.vocabulary),
  };
}

function fitFeature(feature: Feature, tally: Tally, inherited: Inheritance): FittedFeature {
  const earlier = inherited.features.get(feature.name);
  // A table of a graph has an empty list on the edges of other tables.
  const missing = missingOf(tally) + (feature.node ? 0 : tally.emptyLists);
  return {
    ...(earlier ?? (needsStatistics(feature) && fitStatistics(feature, tally))),
    values: (earlier?.values ?? 0) + tally.values,
    missing: (earlier?.missing ?? 0) + missing,
  };
}

async function fitParts(fitting: Fitting, parts: Part[]): Promise<Model> {
  const { draft, owners, inherited, settings } = fitting;
  const { spec, tables } = draft;
  const absent = await absentFrom(parts, optionalColumnsOf(spec));
  const joined = spec.features.filter((feature) => isJoined(spec, feature, { mode: 'fit', absent }));
  const requests = spec.features.filter((one) => isFed(spec, one)).map((one) => requestFor(fitting, one));
  const table =
    tables && (await tallyTable(draft, tables, { requests, vocabularies: owners.length, joined }, settings));
  const counted = await tallyInput(fitting, parts, absent, joined);
  try {
    if (counted.rows === 0 && settings.extend === undefined && firstToFit(spec) !== undefined) {
      const cause = counted.badRows > 0 ? `, as all ${counted.badRows} were skipped as bad` : '';
      throw new SerrateError('BAD_DATA', `there are no rows to fit on${cause}. Check the source.`, {
        file: parts[0]?.file,
      });
    }
    const tallies = new Map([...(table?.tallies ?? []), ...counted.tallies]);
    const features = spec.features.map((feature) => fitFeature(feature, tallies.get(feature) as Tally, inherited));
    const fitted = { rows: inherited.rows + counted.rows, features };
    return { ...draft, fitted, ...(await rankVocabularies(fitting, counted, table)) };
  } finally {
    const tableKeys = table?.keys.flatMap(({ required, joined }) => [required, joined]) ?? [];
    for (const handle of [counted.fit, ...tableKeys]) if (handle) addon().drop(handle);
  }
}

/** Reads the source once, for every column, and returns an encoder whose tables are built on first use. */
export async function fit(spec: Spec, source: Source, options?: FitOptions): Promise<Encoder> {
  const { spec: resolved, sampler } = resolveWithTables(spec);
  const settings = readOptions(schemas.fit, options);
  findGpu(settings.device);
  settings.signal?.throwIfAborted();
  const inherited = inherit(resolved, settings.extend === undefined ? undefined : modelOf(settings.extend));
  const { purpose } = makePlan({ spec: resolved, vocabularies: new Map() }, { mode: 'fit' });
  const parts = await openSource(source, {
    ...purpose,
    input: { ...resolved.input, ...settings.input },
    threads: settings.threads,
  });
  try {
    const given = await givenVocabularies(resolved, [...inherited.vocabularies.keys()]);
    const owners = vocabularyOwners(resolved).filter(({ name }) => !given.has(name));
    const draft = { spec: resolved, vocabularies: given, tables: await openTables(resolved, sampler, settings) };
    const model = await fitParts({ draft, owners, inherited, settings }, parts);
    return encoderOver(new Runtime(await prepareSampling(model, settings.threads), settings));
  } finally {
    await closeParts(parts);
  }
}

import { addon } from '../../addon/addon.ts';
import { fromNative, rethrowing } from '../../addon/errors.ts';
import type { Tally } from '../../addon/fit.ts';
import type { Handle } from '../../addon/handles.ts';
import type { Ranking } from '../../addon/vocabularies.ts';
import { SerrateError, warn } from '../../core/error.ts';
import { vocabularyTableSize } from '../../ops/ids.ts';
import type { Statistics } from '../../ops/numbers.ts';
import type { EncodingOperator } from '../../ops/operators.ts';
import type { FittedFeature, KeyStatistic, Model, Vocabulary } from '../../plan/model.ts';
import { featureOutput } from '../../plan/outputs.ts';
import { firstToFit, maskedFeatures, needsStatistics } from '../../spec/features.ts';
import type { Feature } from '../../spec/schema.ts';
import { warnOfCopies } from '../encoder/leaks.ts';
import { rankingOf, vocabularyOver } from '../encoder/vocabularies.ts';
import { mergeSketches } from '../profile/sketch.ts';
import { BATCH_BYTES } from '../store/checksummed-file.ts';
import { sum } from '../sum.ts';
import { checkJoinsMatched } from '../table/joins.ts';
import { prepareSampling } from '../table/prepare-sampling.ts';
import { checkSamplerMatched } from '../table/sampler-tables.ts';
import type { FitJob } from './job.ts';
import { sumsOf } from './key-sums.ts';
import { countedFillOf, type FitCounts, missingOf, rankCounts, vocabularyIndexOf } from './tally.ts';
import type { TableTally } from './tally-table.ts';

function rareKeysLoader(rare: Handle<'rareKeys'>): Vocabulary['rare'] {
  return async () => vocabularyOver(await addon().listRareKeys(rare));
}

async function rankVocabularies(
  { draft, owners, inherited }: FitJob,
  counted: FitCounts,
  table: TableTally | undefined,
): Promise<Pick<Model, 'vocabularies' | 'popularity'>> {
  const requiredKeys = owners.map((): string[] => []);
  for (const feature of maskedFeatures(draft.spec)) {
    const [number, fill] = [vocabularyIndexOf(draft.spec, feature, owners), countedFillOf(feature)];
    if (number !== undefined && fill !== undefined) requiredKeys[number].push(fill);
  }
  const rankings = await Promise.all(
    owners.map(async ({ name, ids }, number): Promise<Ranking> => {
      const base = inherited.vocabularies.get(name);
      const carried = (await base?.rare?.())?.handle;
      const extending = base && { base: base.handle, carried, firstId: vocabularyTableSize(ids, base) };
      return { ...rankingOf(ids), requiredKeys: requiredKeys[number], ...table?.keys[number], ...extending };
    }),
  );
  const { popularity: earlier } = inherited;
  if (counted.values.length > owners.length)
    rankings.push({ minCount: 1, firstId: earlier?.keys ?? 0, base: earlier?.handle });
  const ranked = await rankCounts(counted, rankings);
  const own = owners.map(({ name, ids }, number): [string, Vocabulary] => {
    const { vocabulary, distinctKeys, refusedKeys, rare } = ranked[number];
    const base = inherited.vocabularies.get(name);
    if (base && refusedKeys > 0) {
      const keys = `${refusedKeys} new ${refusedKeys === 1 ? 'key' : 'keys'}`;
      warn(`the vocabulary of "${name}" is full at ${ids.maxSize} keys, and turned ${keys} away. Raise its "maxSize".`);
    }
    const values = (base?.counted?.values ?? 0) + counted.values[number] + (table?.keys[number].values ?? 0);
    const isCountedWhole = base === undefined || base.counted !== undefined;
    const kept = vocabularyOver(vocabulary, isCountedWhole ? { values, distinctKeys } : undefined);
    return [name, { ...kept, rare: rare && rareKeysLoader(rare) }];
  });
  const items = ranked.at(owners.length);
  return {
    vocabularies: new Map([...draft.vocabularies, ...own]),
    popularity: items && vocabularyOver(items.vocabulary),
  };
}

/** A dense feature that is not normalised has a range only of the values that float32 moves by a unit or more. */
function warnOfRounding({ name, kind, normalize }: Feature, tallies: Tally[]): void {
  const min = tallies.reduce((least, tally) => Math.min(least, tally.min), Infinity);
  if (kind !== 'dense' || normalize !== undefined || Math.fround(min) === min || Math.abs(min) <= 2 ** 24) return;
  warn(
    `feature "${name}" has values that float32 cannot tell from their neighbours: ${min} becomes ${Math.fround(min)}. ` +
      `To keep them apart, subtract an offset with "normalize": {"method": "zscore", "mean": ${min}, "std": 1}. ` +
      'To keep whole numbers exact, make it sparse with "identity" ids, and set "idType" to "int64".',
  );
}

async function fitStatistics(draft: Model, feature: Feature, tallies: Tally[]): Promise<Statistics> {
  if (!needsStatistics(feature)) return {};
  const { encoder, columns } = featureOutput(draft, feature);
  return addon()
    .fitStatistics(encoder as EncodingOperator, feature.name, tallies)
    .catch((error) => {
      throw fromNative(Object.assign(error, { input: 0 }), { inputs: columns });
    });
}

async function finishStatistics({ sums, inherited, settings }: FitJob): Promise<Map<string, KeyStatistic>> {
  const repeated = [...inherited.statistics].find(([name, { sources }]) => sums.hasAnyOf(name, sources));
  if (repeated !== undefined)
    warn(
      `"${repeated[0]}" seems to have been fitted on this source before, so its statistic counts those rows twice. Extend with new rows only.`,
    );
  for (const [name, earlier] of inherited.statistics) {
    sums.addSources(name, earlier.sources);
    for await (const entries of sumsOf(earlier, BATCH_BYTES)) {
      settings.signal?.throwIfAborted();
      await sums.add(name, entries).catch(rethrowing());
    }
  }
  const statistics = await sums.finish();
  warnOfCopies(statistics);
  return statistics;
}

/** The tallies of a statistic are of its keys. Its numbers are those that the rows get in training, which its sums tell. */
async function numbersOf(draft: Model, feature: Feature, tallies: Tally[]): Promise<Tally[]> {
  const statistic = draft.statistics?.get(feature.name);
  if (statistic === undefined) return tallies;
  return [await addon().tallyStatistic(statistic.handle, featureOutput(draft, feature).encoder as EncodingOperator)];
}

async function fitFeature({ draft, inherited }: FitJob, feature: Feature, tallies: Tally[]): Promise<FittedFeature> {
  warnOfRounding(feature, tallies);
  const earlier = inherited.features.get(feature.name);

  // A table of a graph has an empty list on the edges of other tables.
  const missing = sum(tallies, (tally) => missingOf(tally) + (feature.node ? 0 : tally.emptyLists));
  const sketches = tallies.flatMap(({ sketch }) => sketch ?? []);
  return {
    ...(earlier ?? (await fitStatistics(draft, feature, await numbersOf(draft, feature, tallies)))),
    // Parts of format versions 1 and 2 have none.
    sketch: sketches.length < tallies.length ? undefined : mergeSketches(sketches.concat(earlier?.sketch ?? [])),
    values: (earlier?.values ?? 0) + sum(tallies, ({ values }) => values),
    missing: (earlier?.missing ?? 0) + missing,
  };
}

/** Turns what was counted into a model. `file` is named where there were no rows. */
export async function finishFit(
  job: FitJob,
  counted: FitCounts,
  table: TableTally | undefined,
  file?: string,
): Promise<Model> {
  const { inherited, settings } = job;
  const draft = { ...job.draft, statistics: await finishStatistics(job) };
  const { spec } = draft;
  if (counted.rows === 0 && settings.extend === undefined && firstToFit(spec) !== undefined) {
    const cause = counted.badRows > 0 ? `, as all ${counted.badRows} were skipped as bad` : '';
    const cure = `Check the source${settings.where === undefined ? '' : ', and "where"'}.`;
    throw new SerrateError('BAD_DATA', `there are no rows to fit on${cause}. ${cure}`, { file });
  }
  checkJoinsMatched(draft, counted);
  checkSamplerMatched(draft, counted);
  const tallies = new Map([...(table?.tallies ?? []), ...counted.tallies]);
  const features: FittedFeature[] = [];
  for (const feature of spec.features)
    features.push(await fitFeature({ ...job, draft }, feature, tallies.get(feature) as Tally[]));
  const ranked = await rankVocabularies(job, counted, table);
  for (const handle of table?.keys.flatMap(({ required, joined }) => [required, joined]) ?? [])
    if (handle) addon().drop(handle);
  return prepareSampling(
    { ...draft, fitted: { rows: inherited.rows + counted.rows, features }, ...ranked },
    settings.threads,
  );
}

import { addon } from '../../addon/addon.ts';
import type { Ranking, Tally } from '../../addon/types.ts';
import { SerrateError } from '../../error.ts';
import { prepareSampling } from '../../sampling/prepare.ts';
import type { TableTally } from '../../sampling/tally-table.ts';
import { firstToFit, maskedFeatures, needsStatistics } from '../../spec/features.ts';
import type { Feature } from '../../spec/schema.ts';
import { type FittedFeature, type Model, type Vocabulary, vocabularyTableSize } from '../model.ts';
import { rankingOf, vocabularyOver } from '../vocabularies.ts';
import type { Inheritance } from './extend.ts';
import type { Fitting } from './fitting.ts';
import { fitStatistics } from './statistics.ts';
import { type Counted, countedAs, countedFillOf, missingOf, rankCounts } from './tally.ts';

async function rankVocabularies(
  { draft, owners, inherited }: Fitting,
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
  const ranked = await rankCounts(counted, rankings);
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

/** Turns what was counted into a model. `file` is named where there were no rows. */
export async function finishFit(
  fitting: Fitting,
  counted: Counted,
  table: TableTally | undefined,
  file?: string,
): Promise<Model> {
  const { draft, inherited, settings } = fitting;
  const { spec } = draft;
  if (counted.rows === 0 && settings.extend === undefined && firstToFit(spec) !== undefined) {
    const cause = counted.badRows > 0 ? `, as all ${counted.badRows} were skipped as bad` : '';
    throw new SerrateError('BAD_DATA', `there are no rows to fit on${cause}. Check the source.`, { file });
  }
  const tallies = new Map([...(table?.tallies ?? []), ...counted.tallies]);
  const features = spec.features.map((feature) => fitFeature(feature, tallies.get(feature) as Tally, inherited));
  const ranked = await rankVocabularies(fitting, counted, table);
  for (const handle of table?.keys.flatMap(({ required, joined }) => [required, joined]) ?? [])
    if (handle) addon().drop(handle);
  return prepareSampling(
    { ...draft, fitted: { rows: inherited.rows + counted.rows, features }, ...ranked },
    settings.threads,
  );
}

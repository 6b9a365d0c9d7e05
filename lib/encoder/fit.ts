import { availableParallelism } from 'node:os';
import { addon } from '../addon/addon.ts';
import { rethrowing } from '../addon/errors.ts';
import type { Ranking, Tally, TallyRequest } from '../addon/types.ts';
import { SerrateError } from '../error.ts';
import type { Part } from '../formats/part.ts';
import { closeParts, openSource, type Source } from '../loader/source.ts';
import {
  firstToFit,
  needsStatistics,
  ownerOf,
  usesVocabulary,
  type VocabularyFeature,
  vocabularyOwners,
} from '../spec/features.ts';
import { resolveSpec } from '../spec/resolve.ts';
import type { Feature, ResolvedSpec, Spec } from '../spec/schema.ts';
import { findGpu } from './devices.ts';
import { type Encoder, encoderOver, modelOf } from './encoder.ts';
import { type Inheritance, inherit } from './extend.ts';
import { type FittedFeature, type Model, type Vocabulary, vocabularyTableSize } from './model.ts';
import { type FitOptions, type FitSettings, readOptions, schemas } from './options.ts';
import { fillKeyOf, makePlan } from './plan.ts';
import { Runtime } from './runtime.ts';
import { fitStatistics, statisticsRequest } from './statistics.ts';
import { type Counted, tallyParts } from './tally.ts';
import { givenVocabularies, rankingOf, vocabularyOver } from './vocabularies.ts';

const missingOf = ({ missing }: Tally): number => missing.reduce((total, count) => total + count, 0);

/** Which of the vocabularies being counted a feature's keys go to. */
function countedAs(spec: ResolvedSpec, feature: Feature, owners: VocabularyFeature[]): number | undefined {
  const number = usesVocabulary(feature) ? owners.indexOf(ownerOf(spec, feature)) : -1;
  return number < 0 ? undefined : number;
}

async function rankVocabularies(
  spec: ResolvedSpec,
  owners: VocabularyFeature[],
  { fit, tallies }: Counted,
  inherited: Inheritance,
  threads: number,
): Promise<[string, Vocabulary][]> {
  const values = owners.map(({ name }) => inherited.vocabularies.get(name)?.counted?.values ?? 0);
  for (const [at, feature] of spec.features.entries()) {
    const number = countedAs(spec, feature, owners);
    if (number === undefined || !usesVocabulary(feature)) continue;
    // A cross has filled its parts already.
    const fill = feature.columns === undefined ? fillKeyOf(feature) : undefined;
    const filled = fill === undefined ? 0 : missingOf(tallies[at]);
    if (fill !== undefined && filled > 0) addon().countKey(fit, number, fill, filled);
    values[number] += tallies[at].values + filled;
  }
  const rankings = owners.map(({ name, ids }): Ranking => {
    const base = inherited.vocabularies.get(name);
    return { ...rankingOf(ids), ...(base && { base: base.handle, firstId: vocabularyTableSize(ids, base) }) };
  });
  const rank = async () => addon().rankKeys(fit, rankings, threads);
  const ranked = await rank().catch(rethrowing());
  return owners.map(({ name }, number) => {
    const { vocabulary, distinctKeys } = ranked[number];
    const base = inherited.vocabularies.get(name);
    const isCountedWhole = base === undefined || base.counted !== undefined;
    return [name, vocabularyOver(vocabulary, isCountedWhole ? { values: values[number], distinctKeys } : undefined)];
  });
}

function fitFeature(feature: Feature, tally: Tally, inherited: Inheritance): FittedFeature {
  const earlier = inherited.features.get(feature.name);
  return {
    ...(earlier ?? (needsStatistics(feature) && fitStatistics(feature, tally))),
    values: (earlier?.values ?? 0) + tally.values,
    missing: (earlier?.missing ?? 0) + missingOf(tally) + tally.emptyLists,
  };
}

async function fitParts(
  resolved: ResolvedSpec,
  parts: Part[],
  inherited: Inheritance,
  settings: FitSettings,
): Promise<Model> {
  const given = await givenVocabularies(resolved, [...inherited.vocabularies.keys()]);
  const owners = vocabularyOwners(resolved).filter(({ name }) => !given.has(name));

  const requests = resolved.features.map(
    (feature): TallyRequest => ({
      width: feature.kind === 'dense' ? feature.width : 1,
      vocabulary: countedAs(resolved, feature, owners),
      ...(needsStatistics(feature) && !inherited.features.has(feature.name) && statisticsRequest(feature)),
    }),
  );
  const draft = { spec: resolved, vocabularies: given };
  const counted = await tallyParts(draft, parts, { vocabularies: owners.length, features: requests }, settings);
  try {
    if (counted.rows === 0 && settings.extend === undefined && firstToFit(resolved) !== undefined) {
      const cause = counted.badRows > 0 ? `, as all ${counted.badRows} were skipped as bad` : '';
      throw new SerrateError('BAD_DATA', `there are no rows to fit on${cause}. Check the source.`, {
        file: parts[0]?.file,
      });
    }
    const features = resolved.features.map((feature, at) => fitFeature(feature, counted.tallies[at], inherited));
    const ranked = await rankVocabularies(
      resolved,
      owners,
      counted,
      inherited,
      settings.threads ?? availableParallelism(),
    );
    const fitted = { rows: inherited.rows + counted.rows, features };
    return { spec: resolved, fitted, vocabularies: new Map([...given, ...ranked]) };
  } finally {
    addon().drop(counted.fit);
  }
}

/** Reads the source once, for every column, and returns an encoder whose tables are built on first use. */
export async function fit(spec: Spec, source: Source, options?: FitOptions): Promise<Encoder> {
  const resolved = resolveSpec(spec);
  const settings = readOptions(schemas.fit, options);
  findGpu(settings.device);
  settings.signal?.throwIfAborted();
  const inherited = inherit(resolved, settings.extend === undefined ? undefined : modelOf(settings.extend));
  const { purpose } = makePlan({ spec: resolved, vocabularies: new Map() }, {});
  const parts = await openSource(source, {
    ...purpose,
    input: { ...resolved.input, ...settings.input },
    threads: settings.threads,
  });
  try {
    return encoderOver(new Runtime(await fitParts(resolved, parts, inherited, settings), settings));
  } finally {
    await closeParts(parts);
  }
}

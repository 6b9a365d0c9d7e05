import { addon } from '../../addon/addon.ts';
import type { Tally } from '../../addon/fit.ts';
import type { Ranking } from '../../addon/vocabularies.ts';
import { placeIn } from '../../core/cached.ts';
import type { Model } from '../../plan/model.ts';
import { plainPlan } from '../../plan/plan.ts';
import type { Tables } from '../../plan/tables.ts';
import type { Feature } from '../../spec/schema.ts';
import { itemSplit } from '../table/sampler-tables.ts';
import { type PassOptions, rankCounts, type TallyTarget, tallySplits } from './tally.ts';

/** What the item table adds to a fit. */
export interface TableTally {
  tallies: Map<Feature, Tally[]>;
  /** For each vocabulary being counted: the table's keys, and the values that its joined features add. */
  keys: (Pick<Ranking, 'required' | 'joined'> & { values: number })[];
}

/** `requests` are those of the fed features. Their vocabularies are counted twice over, with the joined ones apart. */
export async function tallyTable(
  draft: Model,
  tables: Tables,
  { requests, vocabularies, joined }: { requests: TallyTarget[]; vocabularies: number; joined: readonly Feature[] },
  { threads, signal, memoryLimit }: PassOptions,
): Promise<TableTally> {
  const plan = plainPlan(
    draft,
    requests.flatMap(({ feature }) => feature ?? []),
  );
  const apart = requests.map(({ vocabulary, ...request }) => ({
    ...request,
    vocabulary:
      vocabulary === undefined ? undefined : 2 * vocabulary + Number(placeIn(joined, request.feature as Feature) >= 0),
  }));
  const wanted = { requests: apart, vocabularies: 2 * vocabularies };
  const counted = await tallySplits(plan, [itemSplit(tables, plan.inputs)], wanted, {
    threads,
    signal,
    memoryLimit,
    cannotSkip: true,
  });
  const rankings = counted.values.map(() => ({ minCount: 1, firstId: 0 }));
  const ranked = await rankCounts(counted, rankings).finally(() => addon().drop(counted.fit));
  const keys = Array.from({ length: vocabularies }, (_, number) => {
    const [required, own] = [0, 1]
      .map((half) => ranked[2 * number + half])
      .map((one) => (one.distinctKeys > 0 ? one.vocabulary : undefined));
    return { required, joined: own, values: counted.values[2 * number + 1] };
  });
  return { tallies: counted.tallies, keys };
}

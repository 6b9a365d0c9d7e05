import { isUtf8 } from 'node:buffer';
import { addon } from '../../addon/addon.ts';
import { callNative } from '../../addon/errors.ts';
import type { Ranked, Sketch, Tally } from '../../addon/fit.ts';
import type { Plan } from '../../plan/plan.ts';
import { keysOf } from '../encoder/vocabularies.ts';
import { type FitCounts, missingOf, rankCounts, type TallyTarget } from '../fit/tally.ts';
import { sum } from '../sum.ts';
import { type LenientOutput, lenient } from './lenient.ts';
import { statisticProbe } from './probes.ts';
import { mergeSketches } from './sketch.ts';
import type { FeatureProfile, ProfiledKey } from './types.ts';

/** What a pass saw of a feature, a graph's table or a sampler's items. */
export interface Observed extends Pick<FeatureProfile, 'values' | 'refuses' | 'distinctUnknownKeys' | 'unknownKeys'> {
  missing: number;
  sketch: Sketch;
  /** For a statistic, whose `sketch` is of its keys. */
  numbers?: Sketch;
}

interface Survey extends Pick<FitCounts, 'rows' | 'badRows' | 'filteredRows'> {
  observedOf(group: OutputGroup): Observed;
}

/** The places of the outputs that are profiled as one. A graph's table has one for each side. */
export interface OutputGroup {
  outputs: number[];
  /** Its empty lists are the rows of other tables. */
  isNode?: boolean;
}

/** Reads the rows for a plan, and tallies its first outputs. */
export type Read = (plan: Plan, wanted: { requests: TallyTarget[]; vocabularies: number }) => Promise<FitCounts>;

export function profiledKey(key: string | Uint8Array): ProfiledKey {
  const bytes = Buffer.from(key);
  return { key: bytes.toString(), ...(!isUtf8(bytes) && { hex: bytes.toString('hex') }) };
}

function unknownKeysOf({ vocabulary, distinctKeys }: Ranked, top: number): Partial<Observed> {
  const entries = addon().mostCommonEntries(vocabulary, top);
  const unknownKeys = keysOf(entries).map((key, at) => ({ ...profiledKey(key), count: Number(entries.counts[at]) }));
  return { distinctUnknownKeys: distinctKeys, unknownKeys };
}

function observedIn({ outputs, isNode }: OutputGroup, made: LenientOutput[], tallies: Tally[]): Observed {
  const own = outputs.map((at) => tallies[at]);
  const values = sum(own, (tally) => tally.values);
  const missing = sum(own, (tally) => missingOf(tally) + (isNode ? 0 : tally.emptyLists));
  const sketch = mergeSketches(own.map((tally) => tally.sketch as Sketch));
  const refuses: Observed['refuses'] = [];
  if (outputs.some((at) => made[at].refusesMissing && missingOf(tallies[at]) > 0)) refuses.push('missing');
  if (made[outputs[0]].refusesUnknown && sketch.unknown) refuses.push('unknown');
  return { values, missing, sketch, ...(refuses.length > 0 && { refuses }) };
}

/**
 * Runs a plan as a fit does, but accepts the missing and unknown values that it would refuse. Unknown keys are
 * counted as a fit counts all keys: exactly, and on disk where they outgrow the limit on memory.
 */
async function surveyOutputs(plan: Plan, groups: OutputGroup[], read: Read, top: number): Promise<Survey> {
  const made = plan.outputs.map((output) => (output.encoder ? lenient(output) : { output })) as LenientOutput[];
  const keyed = groups.filter(({ outputs: [at] }) => made[at].output.encoder?.op === 'lookup' || made[at].knownIds);
  const numbers = new Map(keyed.map((group, number) => [group, number]));
  const requests = groups.flatMap((group) =>
    group.outputs.map((output) => ({ output, unknownKeys: numbers.get(group), knownIds: made[output].knownIds })),
  );
  const outputs = made.map(({ output }) => output);
  const counted = await read({ ...plan, outputs }, { requests, vocabularies: keyed.length });
  try {
    const tallies: Tally[] = [];
    for (const [at, { output, unknownKeys }] of requests.entries()) {
      tallies[output] = (counted.requested as Tally[])[at];
      const { unknownFills } = tallies[output];
      const { encoder } = outputs[output];
      if (unknownFills && unknownKeys !== undefined && encoder?.op === 'lookup')
        callNative(() => addon().countKey(counted.fit, unknownKeys, encoder.keys.fill ?? '', unknownFills));
    }
    const ranked = await rankCounts(
      counted,
      keyed.map(() => ({ minCount: 1, maxSize: top, firstId: 0 })),
    );
    const observed = groups.map((group): [OutputGroup, Observed] => {
      const number = numbers.get(group);
      return [
        group,
        { ...observedIn(group, made, tallies), ...(number !== undefined && unknownKeysOf(ranked[number], top)) },
      ];
    });
    const byGroup = new Map(observed);
    return {
      rows: counted.rows,
      badRows: counted.badRows,
      filteredRows: counted.filteredRows,
      observedOf: (group) => byGroup.get(group) as Observed,
    };
  } finally {
    addon().drop(counted.fit);
  }
}

/** A statistic is seen twice: its keys give its rates, and its numbers its distribution. */
export async function survey(plan: Plan, groups: OutputGroup[], read: Read, top: number): Promise<Survey> {
  const outputs = [...plan.outputs];
  const probes = new Map<OutputGroup, OutputGroup>();
  for (const group of groups) {
    const probe = statisticProbe(outputs[group.outputs[0]]);
    if (probe !== undefined) probes.set(group, { outputs: [outputs.push(probe) - 1] });
  }
  const { observedOf, ...counts } = await surveyOutputs(
    { ...plan, outputs },
    [...groups, ...probes.values()],
    read,
    top,
  );
  const withKeys = (group: OutputGroup): Observed => {
    const probe = probes.get(group);
    return probe ? { ...observedOf(probe), numbers: observedOf(group).sketch } : observedOf(group);
  };
  return { ...counts, observedOf: withKeys };
}

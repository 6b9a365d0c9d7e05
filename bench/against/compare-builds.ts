import type { Case } from '../case.ts';
import { differingColumns } from '../harness/digest.ts';
import type { Measurement } from '../harness/measure.ts';
import { type Result, type Spread, spreadOf, summarise } from '../harness/result.ts';
import type { Side } from './side.ts';

/** One entrant on both builds. */
export interface Pairing {
  ours: Result;
  theirs: Result;
  /** Our rows/s over theirs, for each two runs that followed one another. */
  ratio: Spread;
  differingColumns: string[];
}

export type BuildComparison = { name: string; pairings: Pairing[] } | { name: string; failure: string };

const rateOf = ({ rows, seconds }: Measurement): number => rows / seconds;

function pairingsOf({ name, entrants }: Case, sides: [ours: Side, theirs: Side], rounds: number): Pairing[] {
  const workloads = sides.map((side) => side.prepare(name));
  return entrants
    .filter(({ peer }) => !peer)
    .map((entrant) => {
      const runs = sides.map((): Measurement[] => []);
      for (let round = 0; round < rounds; round++) {
        console.error(`${name}, ${entrant.name}: run ${round + 1} of ${rounds}`);
        const request = { case: name, entrant: entrant.name, wantsDigest: round === 0 };
        // Each goes first in every other round, so that a machine that is slowing down favours neither.
        for (const side of round % 2 === 0 ? [0, 1] : [1, 0]) {
          runs[side].push(sides[side].measure({ ...request, workload: workloads[side] }));
        }
      }
      const [ours, theirs] = runs;
      const digestOf = ([first]: Measurement[]) => first.digest ?? { exact: {}, close: {} };
      return {
        ours: summarise(entrant, ours),
        theirs: summarise(entrant, theirs),
        ratio: spreadOf(ours.map((run, round) => rateOf(run) / rateOf(theirs[round]))),
        differingColumns: differingColumns(digestOf(ours), digestOf(theirs)),
      };
    });
}

/** Times Serrate's entrants on both sides in turn. A side that cannot run the case costs only that case. */
export function compareBuilds(benchCase: Case, sides: [ours: Side, theirs: Side], rounds: number): BuildComparison {
  try {
    return { name: benchCase.name, pairings: pairingsOf(benchCase, sides, rounds) };
  } catch (error) {
    return { name: benchCase.name, failure: (error as Error).message };
  }
}

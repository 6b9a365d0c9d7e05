import type { Case, Entrant } from '../case.ts';
import type { Settings } from '../settings.ts';
import { judge, type Verdict } from '../target.ts';
import { type Digest, differingColumns } from './digest.ts';
import { type Measurement, measure } from './measure.ts';
import { type Result, summarise } from './result.ts';

export interface Outcome {
  name: string;
  summary: string;
  results: Result[];
  /** The entrants whose outputs were compared and found equal. */
  agreed: string[];
  targets: Verdict[];
}

export function entrantsOf(benchCase: Case, { peers }: Settings): Entrant[] {
  return benchCase.entrants.filter(({ name, peer }) => !peer || peers === true || peers?.includes(name));
}

/**
 * Entrants take turns, so that a slow spell of the machine falls on all of them. Their outputs are compared in the
 * first round, and a disagreement throws.
 */
export async function runCase(benchCase: Case, settings: Settings): Promise<Outcome> {
  const { name, summary, runs: rounds = settings.runs } = benchCase;
  const workload = await benchCase.prepare(settings);
  const entrants = entrantsOf(benchCase, settings);
  const runs = entrants.map((): Measurement[] => []);
  const digests = new Map<string, Digest>();
  for (let round = 0; round < rounds; round++) {
    console.error(`${name}: run ${round + 1} of ${rounds}`);
    const wantsDigest = round === 0 && entrants.length > 1;
    for (const [index, entrant] of entrants.entries()) {
      const run = measure(entrant, { case: name, entrant: entrant.name, workload, settings, wantsDigest });
      runs[index].push(run);
      if (!run.digest) continue;
      digests.set(entrant.name, run.digest);
      checkAgreement(name, digests);
    }
  }
  const results = entrants.map((entrant, index) => summarise(entrant, runs[index]));
  const agreed = digests.size > 1 ? [...digests.keys()] : [];
  return { name, summary, results, agreed, targets: benchCase.targets.map((target) => judge(target, results)) };
}

function checkAgreement(caseName: string, digests: Map<string, Digest>): void {
  const [[first, expected], ...others] = digests;
  for (const [entrant, digest] of others) {
    const columns = differingColumns(expected, digest);
    if (columns.length > 0)
      throw new Error(`Case ${caseName}: ${entrant} and ${first} disagree on ${columns.join(', ')}.`);
  }
}

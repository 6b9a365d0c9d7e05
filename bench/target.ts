import type { Result } from './harness/result.ts';

/** A bound on a ratio of medians from one case. Only the `required` bound can be missed; `goal` lies beyond it. */
export interface Target {
  claim: string;
  bound: 'at least' | 'at most';
  required: number;
  goal?: number;
  /** Gives nothing when an entrant that it needs did not run. */
  compare(results: Result[]): { ratio: number; against: string } | undefined;
}

export interface Verdict extends Omit<Target, 'compare'> {
  status: 'met' | 'missed' | 'not measured';
  goalMet?: boolean;
  ratio?: number;
  against?: string;
}

export function judge({ compare, ...target }: Target, results: Result[]): Verdict {
  const comparison = compare(results);
  if (!comparison) return { ...target, status: 'not measured' };
  const meets = (limit: number) =>
    target.bound === 'at least' ? comparison.ratio >= limit : comparison.ratio <= limit;
  const goalMet = target.goal === undefined ? undefined : meets(target.goal);
  return { ...target, ...comparison, status: meets(target.required) ? 'met' : 'missed', goalMet };
}

/** The entrant's rows/s is at least so many times that of the fastest peer in the same benchmark. */
export function timesFastestPeer(entrant: string, limits: { required: number; goal?: number }): Target {
  return {
    claim: `rows/s of ${entrant} over the fastest peer`,
    bound: 'at least',
    ...limits,
    compare(results) {
      const speed = (result: Result) => result.rowsPerSecond.median;
      const [fastest] = results.filter((result) => result.peer).sort((a, b) => speed(b) - speed(a));
      return fastest && { ratio: speed(resultOf(entrant, results)) / speed(fastest), against: fastest.entrant };
    },
  };
}

/** The entrant's time or peak memory is at most `required` times that of `baseline`. */
export function atMostTimes(
  entrant: string,
  figure: 'seconds' | 'peakBytes',
  baseline: string,
  required: number,
): Target {
  return {
    claim: `${figure === 'seconds' ? 'time' : 'peak memory'} of ${entrant} over the baseline`,
    bound: 'at most',
    required,
    compare: (results) => ({
      ratio: resultOf(entrant, results)[figure].median / resultOf(baseline, results)[figure].median,
      against: baseline,
    }),
  };
}

function resultOf(entrant: string, results: Result[]): Result {
  const found = results.find((result) => result.entrant === entrant);
  if (!found) throw new Error(`A target names "${entrant}", which is not an entrant of its case.`);
  return found;
}

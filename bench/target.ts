import type { Result } from './harness/result.ts';
import { SIMULATED } from './settings.ts';

/** A bound on a value from one case's medians. Only the `required` bound can be missed; `goal` lies beyond it. */
export interface Target {
  claim: string;
  bound: 'at least' | 'at most';
  required: number;
  goal?: number;
  /** Without one, the value is a ratio. */
  unit?: string;
  /** Not a speed, so a simulated GPU can meet it. */
  isCount?: boolean;
  /** Gives the reason instead, where something that it needs was not measured. */
  compare(results: Result[]): { value: number; against?: string } | string;
}

export interface Verdict extends Omit<Target, 'compare'> {
  status: 'met' | 'missed' | 'not measured';
  goalMet?: boolean;
  value?: number;
  against?: string;
  /** Why it was not measured. */
  reason?: string;
}

export function judge({ compare, ...target }: Target, results: Result[]): Verdict {
  const isSimulated = results.some(({ device }) => device === SIMULATED);
  const comparison = isSimulated && !target.isCount ? 'the GPU is simulated' : compare(results);
  if (typeof comparison === 'string') return { ...target, status: 'not measured', reason: comparison };
  const meets = (limit: number) =>
    target.bound === 'at least' ? comparison.value >= limit : comparison.value <= limit;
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
      if (!fastest) return 'it needs --peers';
      return { value: speed(resultOf(entrant, results)) / speed(fastest), against: fastest.entrant };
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
      value: resultOf(entrant, results)[figure].median / resultOf(baseline, results)[figure].median,
      against: baseline,
    }),
  };
}

/** The entrant takes at most `required` more seconds, or MiB at its peak, than `baseline`. */
export function atMostMore(
  entrant: string,
  figure: 'seconds' | 'peakBytes',
  baseline: string,
  required: number,
): Target {
  const [noun, unit, size] = figure === 'seconds' ? ['time', 's', 1] : ['peak memory', 'MiB', 2 ** 20];
  return {
    claim: `${noun} of ${entrant} beyond the baseline`,
    bound: 'at most',
    required,
    unit,
    compare: (results) => ({
      value: (resultOf(entrant, results)[figure].median - resultOf(baseline, results)[figure].median) / size,
      against: baseline,
    }),
  };
}

/** A bound on something that is read from one entrant's result. */
export function boundOn(entrant: string, target: Omit<Target, 'compare'>, read: (result: Result) => number): Target {
  return { ...target, compare: (results) => ({ value: read(resultOf(entrant, results)) }) };
}

export function resultOf(entrant: string, results: Result[]): Result {
  const found = results.find((result) => result.entrant === entrant);
  if (!found) throw new Error(`A target names "${entrant}", which is not an entrant of its case.`);
  return found;
}

import type { Digest } from './harness/digest.ts';
import type { EnvironmentName } from './harness/python.ts';
import type { Settings } from './settings.ts';
import type { Target } from './target.ts';

/**
 * One job, done by several entrants whose outputs must agree. Export it from the file of its name in `cases/`, and add
 * it to `cases/index.ts` to have it run.
 */
export interface Case<Workload = unknown> {
  name: string;
  summary: string;
  /** In place of `--runs`, for a case that times nothing. */
  runs?: number;
  /** Runs once, untimed. The result must be plain JSON: it crosses to each entrant's process. */
  prepare(settings: Settings): Promise<Workload>;
  entrants: Entrant<Workload>[];
  targets: Target[];
}

export type Entrant<Workload = unknown> = NodeEntrant<Workload> | PythonEntrant;

export interface NodeEntrant<Workload = unknown> {
  name: string;
  /** A peer runs only under `--peers`, and `timesFastestPeer` measures against it. */
  peer?: boolean;
  /** Runs untimed, in a fresh process for each run. */
  setUp(workload: Workload, settings: Settings): Promise<Trial>;
}

export interface PythonEntrant {
  name: string;
  peer: true;
  /** `module:function` in `peers/`. It takes a `TrialOptions` and returns a `Trial`: see `peers/trial.py`. */
  python: string;
  /** Defaults to `peers`. See `harness/python.ts`. */
  environment?: EnvironmentName;
}

/** Each name is printed, so it holds the unit. */
export type Figures = Record<string, number>;

/** An entrant that is ready to be timed. Its methods are called once each, in this order. */
export interface Trial {
  rows: number;
  bytes: number;
  /** Untimed: pays one-off costs, such as starting threads and building tables, on a small input. */
  warmUp(): Promise<unknown>;
  /** The timed part. Where it sees rows go by it returns their count, which must be `rows`. */
  run(): Promise<number | undefined>;
  /** `encoder.device`, for a trial that follows `--device`. Any other is reported as running on the CPU. */
  device?(): string;
  /** For a trial that has a better clock: the time of the run, without its preparation. */
  seconds?(): number;
  /** For a trial whose work is done by another process: the peak resident size of that one. */
  peakBytes?(): number;
  /** Untimed, and after peak memory is read: sums up the output, to be compared with the other entrants'. */
  digest?(): Promise<Digest>;
  /** Untimed: checks or removes what the run left, and gives any further figures. */
  finish?(): Promise<Figures | undefined>;
}

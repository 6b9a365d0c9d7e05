import { availableParallelism, freemem, tmpdir } from 'node:os';
import { addon } from '../../addon/addon.ts';
import { callNative, rethrowing } from '../../addon/errors.ts';
import type { CountOptions, Ranked, Tally, TallyRequest } from '../../addon/fit.ts';
import type { Handle } from '../../addon/handles.ts';
import { mostSimd, readTuning } from '../../addon/tuning.ts';
import type { Ranking } from '../../addon/vocabularies.ts';
import { placeIn } from '../../core/cached.ts';
import { warn } from '../../core/error.ts';
import { keyRuleOf } from '../../ops/keys.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Split } from '../../sources/part.ts';
import { ownerOf, usesVocabulary } from '../../spec/features.ts';
import type { Feature, ResolvedSpec } from '../../spec/schema.ts';
import { cpuEngineFor } from '../pipeline/cpu-engine.ts';
import { Run, type RunOptions } from '../pipeline/run.ts';

/** What to gather about one of a plan's first outputs: a feature, or else a sampler's keys. */
export interface TallyTarget extends Omit<TallyRequest, 'output'> {
  feature?: Feature;
  keys?: 'item' | 'user';
  /** By default, the one at its own place among the targets. */
  output?: number;
}

export interface FitCounts {
  rows: number;
  badRows: number;
  /** One for each shard. */
  tallies: Map<Feature, Tally[]>;
  /** For each target of one pass. */
  requested?: Tally[];
  /** The rows that `where` left out of one pass. */
  filteredRows?: number;
  /** For each vocabulary being counted: how many values went into it. */
  values: number[];
  /** Those of a sampler's keys, `item` and `user`, that were looked for in its tables and never found. */
  unmatched: string[];
  /** The counts of the keys. The caller drops it. */
  fit: Handle<'fit'>;
}

export interface PassOptions extends Pick<RunOptions, 'signal' | 'onProgress' | 'totalBytes' | 'onSplit'> {
  threads?: number;
  onBadRow?: 'error' | 'skip';
  cannotSkip?: boolean;
  memoryLimit?: number;
  /** What the warning of skipped rows calls the pass. Default "fit". */
  job?: 'profile';
}

export const missingOf = ({ missing }: Tally): number => missing.reduce((total, count) => total + count, 0);

/** The place of a feature's vocabulary among those being counted. */
export function vocabularyIndexOf(
  spec: ResolvedSpec,
  feature: Feature,
  owners: readonly Feature[],
): number | undefined {
  const number = usesVocabulary(feature) ? placeIn(owners, ownerOf(spec, feature)) : -1;
  return number < 0 ? undefined : number;
}

/** The key of a missing value. A cross has none, as it fills its parts. */
export function countedFillOf(feature: Feature): string | undefined {
  return feature.kind === 'sparse' && feature.columns === undefined ? keyRuleOf(feature).fill : undefined;
}

/** Missing values count as their feature's fill. Returns how many values each of the counts then has. */
function countFills(fit: Handle<'fit'>, requests: TallyTarget[], tallies: Tally[], vocabularies: number): number[] {
  const values = new Array<number>(vocabularies).fill(0);
  for (const [at, { feature, vocabulary }] of requests.entries()) {
    if (vocabulary === undefined) continue;
    const fill = feature && countedFillOf(feature);
    const filled = fill === undefined ? 0 : missingOf(tallies[at]);
    if (fill !== undefined && filled > 0) callNative(() => addon().countKey(fit, vocabulary, fill, filled));
    values[vocabulary] += tallies[at].values + filled;
  }
  return values;
}

/** One pass, with a plan whose fitted numbers and vocabularies are still absent. */
export async function tallySplits(
  plan: Plan,
  splits: Iterable<Split>,
  { requests, vocabularies }: { requests: TallyTarget[]; vocabularies: number },
  { threads = availableParallelism(), onBadRow, cannotSkip, memoryLimit, ...options }: PassOptions,
): Promise<FitCounts> {
  const tuning = readTuning(false);
  const engine = await cpuEngineFor(plan, threads);
  const sink = {
    ...countOptions(vocabularies, threads, memoryLimit),
    tallies: requests.map((request, output) => ({ output, ...request })),
    skipsBadRows: onBadRow === 'skip',
    cannotSkip,
  };
  const { pipeline, fit, tallies } = addon().openFitSink(engine, sink);
  addon().drop(engine);

  const run = new Run(pipeline, splits, { ...options, inputs: plan.inputs, threads, tuning });
  try {
    const finished = (await run.settle(tallies)) as Tally[];
    run.report(true);
    if (run.badRows > 0)
      warn(`the ${options.job ?? 'fit'} skipped ${run.badRows} bad ${run.badRows === 1 ? 'row' : 'rows'}.`);
    return {
      rows: run.rows,
      badRows: run.badRows,
      tallies: new Map(requests.flatMap(({ feature }, at) => (feature ? [[feature, [finished[at]]]] : []))),
      requested: finished,
      filteredRows: run.filteredRows,
      values: countFills(fit, requests, finished, vocabularies),
      unmatched: requests.flatMap(({ keys }, at) => (keys && finished[at].hasMatch === false ? [keys] : [])),
      fit,
    };
  } catch (error) {
    addon().drop(fit);
    throw error;
  } finally {
    await run.close();
  }
}

/** Uses the counts up. */
export async function rankCounts({ fit }: FitCounts, rankings: Ranking[]): Promise<Ranked[]> {
  const rank = async () => addon().rankKeys(fit, rankings);
  return rank().catch(rethrowing());
}

/** Half of what the machine has free, or of what a container may take, whichever is less. */
export function defaultMemoryLimit(): number {
  return Math.min(freemem(), process.constrainedMemory() || Infinity) / 2;
}

export function countOptions(vocabularies: number, threads: number, memoryLimit = defaultMemoryLimit()): CountOptions {
  return { vocabularies, threads, memoryLimit, spillFolder: tmpdir(), simd: mostSimd() };
}

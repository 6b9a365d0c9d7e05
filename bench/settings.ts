import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError, Option } from 'commander';

export const OUT_FOLDER = fileURLToPath(new URL('../out', import.meta.url));

/** The conditions that the targets are set for. */
export const STANDARD = { rows: 4_000_000, threads: 2, device: 'cpu' } as const;

/** The fewest runs whose median survives two disturbed ones. */
const DEFAULT_RUNS = 5;

export interface Flags {
  rows: number;
  seed: number;
  threads: number;
  runs: number;
  device: 'cpu' | 'cuda';
  only?: string[];
  /** `true` for all of them. */
  peers?: true | string[];
  strict?: true;
  /** Holds generated inputs, which later benchmarks reuse. */
  data: string;
  json: string;
}

export interface Settings extends Flags {
  /** Holds what the code under test makes, such as a fitted encoder. Removed at the end, so that none goes stale. */
  scratch: string;
}

/** Reads the command line. On bad usage it prints why and exits with 2. */
export function readFlags(caseNames: string[], peerNames: string[]): Flags {
  const path = (text: string) => resolve(text);
  return new Command('npm run bench --')
    .option('--rows <count>', 'rows of the workload', integerFrom(1), STANDARD.rows)
    .option('--seed <integer>', 'seed of the workload', integerFrom(0), 1)
    .option('--threads <count>', 'threads for Serrate and for each peer', integerFrom(1), STANDARD.threads)
    .option('--runs <count>', 'timed runs of each entrant', integerFrom(1), DEFAULT_RUNS)
    .addOption(new Option('--device <name>', 'where Serrate encodes').choices(['cpu', 'cuda']).default(STANDARD.device))
    .option('--only <cases>', `some of ${caseNames.join(',')}`, namesAmong(caseNames))
    .option('--peers [names]', `also run the peers, or some of ${peerNames.join(',')}`, namesAmong(peerNames))
    .option('--strict', 'exit with 1 when a target is missed')
    .option('--data <folder>', 'where generated inputs are kept', path, join(OUT_FOLDER, 'bench-data'))
    .option('--json <file>', 'where the results go', path, join(OUT_FOLDER, 'bench.json'))
    .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : 2))
    .parse()
    .opts<Flags>();
}

function integerFrom(least: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (!Number.isSafeInteger(value) || value < least) throw new InvalidArgumentError(`Give an integer from ${least}.`);
    return value;
  };
}

function namesAmong(known: string[]): (text: string) => string[] {
  return (text) => {
    const names = text.split(',');
    if (!names.every((name) => known.includes(name))) throw new InvalidArgumentError(`Choose from ${known.join(',')}.`);
    return names;
  };
}

import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Option } from 'commander';
import { integerFrom, namesAmong, newCommand } from './command-line.ts';

export const PACKAGE_ROOT = fileURLToPath(new URL('..', import.meta.url));
export const OUT_FOLDER = join(PACKAGE_ROOT, 'out');
export const REPORT_PATH = join(OUT_FOLDER, 'bench.json');

/** The conditions that the targets are set for. */
export const STANDARD = { rows: 4_000_000, threads: 2, device: 'cpu' } as const;

/** `encoder.device` under SERRATE_TEST_GPU. Such a run is a rehearsal, and meets no target. */
export const SIMULATED = 'simulated';

/** The fewest runs whose median survives two disturbed ones. */
const DEFAULT_RUNS = 5;

/** What a case is prepared and run under. */
export interface Settings {
  rows: number;
  seed: number;
  threads: number;
  runs: number;
  device: 'cpu' | 'cuda';
  /** `true` for all of them. */
  peers?: true | string[];
  /** Holds generated inputs, which later benchmarks reuse. */
  data: string;
  /** Holds what the code under test makes, such as a fitted encoder. Removed at the end unless kept, lest it go stale. */
  scratch: string;
}

export interface Flags extends Omit<Settings, 'scratch'> {
  only?: string[];
  scale?: true;
  strict?: true;
  /** The JSON of an earlier run. */
  baseline?: string;
  /** A commit, in any way that git accepts. */
  against?: string;
  json: string;
  /** Where `scratch` is kept, for another run of the same build. */
  keep?: string;
  prepareOnly?: true;
}

/** A count that is set for the standard run, in proportion to `--rows`. */
export function scaled(count: number, { rows }: Settings): number {
  return Math.ceil(count * (rows / STANDARD.rows));
}

/** Reads the command line. On bad usage it prints why and exits with 2. */
export function readFlags(caseNames: string[], peerNames: string[]): Flags {
  const path = (text: string) => resolve(text);
  const command = newCommand('npm run bench --')
    .option('--rows <count>', 'rows of the workload', integerFrom(1), STANDARD.rows)
    .option('--seed <integer>', 'seed of the workload', integerFrom(0), 1)
    .option(
      '--threads <count>',
      'threads for Serrate and for each peer; with a GPU, all cores',
      integerFrom(1),
      STANDARD.threads,
    )
    .option('--runs <count>', 'timed runs of each entrant', integerFrom(1), DEFAULT_RUNS)
    .addOption(new Option('--device <name>', 'where Serrate encodes').choices(['cpu', 'cuda']).default(STANDARD.device))
    .option('--only <cases>', `some of ${caseNames.join(',')}`, namesAmong(caseNames))
    .addOption(new Option('--scale', 'the cases of terabyte scale instead, by default once each').implies({ runs: 1 }))
    .option('--peers [names]', `also run the peers, or some of ${peerNames.join(',')}`, namesAmong(peerNames))
    .option('--strict', 'exit with 1 when a target is missed')
    .option('--baseline <file>', "an earlier run's JSON: exit with 1 when a rate has dropped by 10%", path)
    .addOption(
      new Option('--against <ref>', 'builds that commit, and times it and this tree in turn').conflicts([
        'peers',
        'strict',
        'baseline',
        'prepareOnly',
      ]),
    )
    .option('--data <folder>', 'where generated inputs are kept', path, join(OUT_FOLDER, 'bench-data'))
    .option('--keep <folder>', 'keeps fitted encoders and tables there, for later runs of the same build', path)
    .option('--prepare-only', 'makes what the cases need, and times nothing')
    .option('--json <file>', 'where the results go', path, REPORT_PATH)
    .parse();
  const flags = command.opts<Flags>();
  const takesAllCores = flags.device === 'cuda' && command.getOptionValueSource('threads') === 'default';
  return takesAllCores ? { ...flags, threads: availableParallelism() } : flags;
}

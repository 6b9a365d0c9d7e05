// Builds and runs the fuzzers in fuzz/. CONTRIBUTING.md describes them.
//
//   npm run fuzz -- [TARGET...] [--seconds N]
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { jsonlSeeds } from '../fuzz/jsonl-seeds.mjs';
import { parquetSeeds } from '../fuzz/parquet-seeds.mjs';
import { textSeeds } from '../fuzz/text-seeds.mjs';
import { isInstalled, ROOT, run } from './run.mjs';

const COMPILER = 'clang++-16';
const OUT = 'out/fuzz';
/** Compared values would otherwise steer the search, and some are addresses, which differ from run to run. */
const REPEATABLE = ['-seed=1', '-reload=0', '-use_cmp=0'];
/** Far above what any input needs on a busy machine, so that only a hang or a giant allocation reaches them. */
const [LIMIT_SECONDS, LIMIT_MB] = [60, 1024];

/**
 * `runs` takes ten seconds or less on an idle core. A target with no `command` is built from `fuzz/<name>_fuzzer.cc`.
 * @type {Record<string, { runs: number, inputBytes?: number, seeds?: () => Buffer[], command?: string[] }>}
 */
const TARGETS = {
  text: { runs: 12_000, inputBytes: 256, seeds: textSeeds },
  compressed: { runs: 6000 },
  jsonl: { runs: 6000, inputBytes: 256, seeds: jsonlSeeds },
  arrow: { runs: 40_000 },
  parquet: { runs: 10_000, inputBytes: 2048, seeds: parquetSeeds },
  keys: { runs: 20_000 },
  encoder: { runs: 600, command: [process.execPath, '--import', 'tsx', 'fuzz/encoder/main.ts'] },
};

/**
 * @param {string} message
 * @returns {never}
 */
function refuse(message) {
  console.error(message);
  process.exit(2);
}

/**
 * @param {string[]} names
 * @returns {void}
 */
function build(names) {
  if (!isInstalled(COMPILER)) refuse(`${COMPILER} was not found. Install clang-16, libclang-rt-16-dev and zlib1g-dev.`);
  const folder = join(OUT, 'build');
  run('cmake', ['-S', 'fuzz', '-B', folder, `-DCMAKE_CXX_COMPILER=${COMPILER}`], { quiet: true });
  run('cmake', ['--build', folder, '--parallel', `${availableParallelism()}`, '--target', ...names], { quiet: true });
}

/**
 * A timed search is random, and adds to the corpus of the last. Any other starts afresh, and is the same every time.
 * @param {string} name
 * @param {string | undefined} seconds
 * @returns {void}
 */
function fuzz(name, seconds) {
  const { runs, inputBytes = 512, seeds, command = [join(OUT, 'build', name)] } = TARGETS[name];
  const corpus = join(OUT, seconds ? 'corpus' : 'seeded', name);
  if (!seconds) rmSync(join(ROOT, corpus), { recursive: true, force: true });
  mkdirSync(join(ROOT, corpus), { recursive: true });
  for (const [index, seed] of seeds?.().entries() ?? []) writeFileSync(join(ROOT, corpus, `seed-${index}`), seed);
  const extent = seconds
    ? [`-max_total_time=${seconds}`, '-entropic_scale_per_exec_time=1']
    : [`-runs=${runs}`, ...REPEATABLE];
  const limits = [`-timeout=${LIMIT_SECONDS}`, `-rss_limit_mb=${2 * LIMIT_MB}`, `-malloc_limit_mb=${LIMIT_MB}`];
  const inputs = [
    `-max_len=${inputBytes}`,
    '-len_control=0',
    '-print_funcs=0',
    `-artifact_prefix=${OUT}/${name}-`,
    corpus,
  ];
  const start = performance.now();
  run(command[0], [...command.slice(1), ...extent, ...limits, ...inputs], { quiet: !seconds });
  if (!seconds) console.log(`ok   ${name} (${runs} inputs, ${Math.round((performance.now() - start) / 1000)} s)`);
}

const { values, positionals } = parseArgs({ options: { seconds: { type: 'string' } }, allowPositionals: true });
const known = Object.keys(TARGETS);
const names = positionals.length > 0 ? positionals : known;
for (const name of names) if (!known.includes(name)) refuse(`There is no target "${name}". Give: ${known.join(', ')}.`);
if (!/^[1-9]\d*$/.test(values.seconds ?? '1')) refuse('--seconds takes a whole number above 0.');
const native = names.filter((name) => TARGETS[name].command === undefined);
if (native.length > 0) build(native);
for (const name of names) fuzz(name, values.seconds);

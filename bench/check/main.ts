// Fails when a path takes more instructions a row than the baseline allows, or asks too much of the GPU.
// docs/performance.md has the method.
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Option } from 'commander';
import { gpuTrafficCase } from '../cases/gpu-traffic.ts';
import { namesAmong, newCommand, runMain } from '../command-line.ts';
import { runCase } from '../harness/run-case.ts';
import { formatOutcome } from '../report/text.ts';
import { OUT_FOLDER, type Settings, STANDARD } from '../settings.ts';
import { type Costs, compare, readBaseline, writeBaseline } from './baseline.ts';
import { countInstructions, type Job, requireValgrind } from './callgrind.ts';
import { currentConditions } from './conditions.ts';
import { PATHS, type Path } from './paths.ts';

interface Flags {
  baseline: string;
  only?: string[];
  update?: true;
}

// Valgrind has no AVX-512.
process.env.SERRATE_SIMD ??= 'avx2';

const BASELINE = fileURLToPath(new URL('baseline.json', import.meta.url));

function readFlags(): Flags {
  const names = [...PATHS.map(({ benchCase }) => benchCase.name), gpuTrafficCase.name];
  return newCommand('npm run bench:check --')
    .option('--baseline <file>', 'the counts to compare with', (text) => resolve(text), BASELINE)
    .option('--only <paths>', `some of ${names.join(',')}`, namesAmong(names))
    .addOption(new Option('--update', 'rewrite the baseline instead').conflicts('only'))
    .parse()
    .opts();
}

function settingsOf(rows: number, data: string, scratch: string): Settings {
  return { rows, seed: 1, threads: 1, runs: 1, device: 'cpu', data, scratch };
}

async function jobsOf(paths: Path[], folder: string): Promise<Job[]> {
  const jobs: Job[] = [];
  for (const { benchCase, sizes } of paths) {
    for (const rows of sizes) {
      const scratch = join(folder, `${rows}-rows`);
      await mkdir(scratch, { recursive: true });
      const settings = settingsOf(rows, folder, scratch);
      jobs.push({ name: benchCase.name, workload: await benchCase.prepare(settings), settings });
    }
  }
  return jobs;
}

/** Whatever a run costs at any size cancels in the difference between two. */
async function measureCosts(paths: Path[], folder: string): Promise<Costs> {
  const counts = await countInstructions(await jobsOf(paths, folder), folder);
  const costs = paths.map(({ benchCase: { name } }, index) => {
    const [small, large] = counts.slice(2 * index);
    const cost = (large.instructions - small.instructions) / (large.rows - small.rows);
    if (!(cost >= 1)) throw new Error(`${name} took no more instructions for more rows, so its work went uncounted.`);
    return [name, Number(cost.toFixed(1))];
  });
  return Object.fromEntries(costs);
}

/** This and the next give whether their check passes. */
async function checkInstructions({ baseline: file, only, update }: Flags, folder: string): Promise<boolean> {
  const paths = PATHS.filter(({ benchCase }) => only?.includes(benchCase.name) ?? true);
  if (paths.length === 0) return true;
  const names = paths.map(({ benchCase }) => benchCase.name);
  requireValgrind();
  const conditions = currentConditions();
  const baseline = update ? undefined : await readBaseline(file, conditions, names);
  console.error(`Counting the instructions of ${names.join(', ')} (${Object.values(conditions).join(', ')})`);
  const costs = await measureCosts(paths, folder);
  if (baseline === undefined) {
    await writeBaseline(file, conditions, costs);
    console.error(`Wrote ${file}`);
    return true;
  }
  const { passes, text } = compare(baseline, costs);
  console.log(text);
  return passes;
}

async function checkTraffic({ only, update }: Flags, folder: string): Promise<boolean> {
  if (update || only?.includes(gpuTrafficCase.name) === false) return true;
  const outcome = await runCase(gpuTrafficCase, settingsOf(STANDARD.rows, folder, folder));
  console.log(formatOutcome(outcome));
  return outcome.targets.every(({ status }) => status === 'met');
}

const flags = readFlags();
await runMain(async () => {
  await mkdir(OUT_FOLDER, { recursive: true });
  const folder = await mkdtemp(join(OUT_FOLDER, 'bench-check-'));
  try {
    return [await checkInstructions(flags, folder), await checkTraffic(flags, folder)].every(Boolean);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
});

import { execFile, spawnSync } from 'node:child_process';
import { mkdtemp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { doctor } from 'serrate';
import type { Settings } from '../settings.ts';

/** One run of one path. */
export interface Job {
  name: string;
  workload: unknown;
  settings: Settings;
}

/** What `child.ts` prints, as JSON. */
export interface Answer {
  instructionSet: string;
  /** For each job. */
  rows: number[];
}

export interface Count {
  rows: number;
  instructions: number;
}

const CHILD = fileURLToPath(new URL('child.ts', import.meta.url));
/** Ends a hung child. Far above what a loaded machine needs. */
const LIMIT_MS = 20 * 60_000;

const VALGRIND_FLAGS = [
  '--quiet',
  '--tool=callgrind',
  '--instr-atstart=no',
  '--dump-before=uv_os_getpriority',
  '--dump-line=no',
  // One full collection costs as much as a run, and where it falls depends on all that came before.
  '--toggle-collect=v8::internal::Heap::CollectGarbage(*',
  '--collect-atstart=yes',
  // With no compiler in V8, no code changes as it runs.
  '--smc-check=none',
];
/** V8 only interprets, on one thread, and does nothing by the clock or once a function has grown warm. */
const NODE_FLAGS = [
  '--jitless',
  '--no-expose-wasm',
  '--predictable',
  '--no-incremental-marking',
  '--no-lazy-feedback-allocation',
  '--no-flush-bytecode',
];
/** Valgrind counts `rep movsb` and `rep stosb` once a byte, far above their cost, so glibc is kept to vector loops. */
const GLIBC_TUNABLES = ['movsb', 'stosb'].map((name) => `glibc.cpu.x86_rep_${name}_threshold=${2 ** 30}`).join(':');

export function requireValgrind(): void {
  for (const program of ['valgrind', 'vgdb']) {
    if (!spawnSync(program, ['--help']).error) continue;
    throw new Error(`Counting instructions needs ${program}. Install Valgrind, as with "apt-get install valgrind".`);
  }
}

async function instructionsIn(dump: string): Promise<number> {
  const total = Number(/^totals: (\d+)$/m.exec(await readFile(dump, 'utf8').catch(() => ''))?.[1]);
  if (total > 0) return total;
  throw new Error('Callgrind counted nothing. It needs a Node whose symbols include uv_os_getpriority.');
}

/** Runs the jobs in one process, and counts all its threads. `scratch` must lie in the package, to import it by name. */
export async function countInstructions(jobs: Job[], scratch: string): Promise<Count[]> {
  const folder = await mkdtemp(join(scratch, 'callgrind-'));
  const [script, dumps] = [join(folder, 'child.js'), join(folder, 'dump')];
  // tsx would take minutes under Valgrind.
  await build({
    entryPoints: [CHILD],
    outfile: script,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
  });

  const node = [process.execPath, ...NODE_FLAGS, script, JSON.stringify(jobs)];
  const { stdout } = await promisify(execFile)(
    'valgrind',
    [...VALGRIND_FLAGS, `--callgrind-out-file=${dumps}`, ...node],
    {
      env: { ...process.env, GLIBC_TUNABLES, NODE_OPTIONS: '' },
      timeout: LIMIT_MS,
      killSignal: 'SIGKILL',
    },
  ).catch(({ code, signal, stderr }) => {
    throw new Error(`The run under Valgrind failed (${signal ?? `exit code ${code}`}).\n${stderr}`);
  });
  const { instructionSet, rows }: Answer = JSON.parse(stdout);
  if (instructionSet !== doctor().instructionSet) {
    throw new Error(
      `Under Valgrind Serrate ran its ${instructionSet} code, unlike outside it. Install a newer Valgrind.`,
    );
  }
  // Dumps are numbered from 1, and each odd one holds what came before a run.
  return Promise.all(
    rows.map(async (own, job) => ({ rows: own, instructions: await instructionsIn(`${dumps}.${2 * job + 2}`) })),
  );
}

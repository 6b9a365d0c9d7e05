// The process that callgrind runs. It sets up every trial unwatched, then has each run counted on its own.
import { spawn } from 'node:child_process';
import { getPriority } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { doctor } from 'serrate';
import type { NodeEntrant, Trial } from '../case.ts';
import { checkRows } from '../harness/rows.ts';
import type { Answer, Job } from './callgrind.ts';
import { PATHS } from './paths.ts';

/** Callgrind is told to write out its count whenever this is called, which nothing else does. */
const dumpCount = getPriority;

/** Node starts several times faster with the counting off. */
async function startCounting(): Promise<void> {
  const args = [`--pid=${process.pid}`, '--max-invoke-ms=0', 'instrumentation', 'on'];
  const vgdb = spawn('vgdb', args, { stdio: ['ignore', 'ignore', 'inherit'] });
  // Valgrind looks for commands only while its program runs. To wake a sleeping one, vgdb would need ptrace.
  while (vgdb.exitCode === null && vgdb.signalCode === null) await nextTurn();
  if (vgdb.exitCode !== 0) throw new Error('vgdb could not switch the counting on.');
}

async function readyTrial({ name, workload, settings }: Job): Promise<Trial> {
  const [entrant] = PATHS.filter(({ benchCase }) => benchCase.name === name)[0].benchCase.entrants;
  const trial = await (entrant as NodeEntrant).setUp(workload, settings);
  await trial.warmUp();
  return trial;
}

const jobs: Job[] = JSON.parse(process.argv[2]);
const trials: Trial[] = [];
for (const job of jobs) trials.push(await readyTrial(job));
await startCounting();
for (const [index, trial] of trials.entries()) {
  dumpCount();
  const rows = await trial.run();
  dumpCount();
  checkRows(jobs[index].name, rows ?? trial.rows, trial.rows);
  await trial.finish?.();
}
const answer: Answer = { instructionSet: doctor().instructionSet, rows: trials.map(({ rows }) => rows) };
console.log(JSON.stringify(answer));

import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cases } from './cases/index.ts';
import { entrantsOf, type Outcome, runCase } from './harness/contest.ts';
import { findPython } from './harness/python.ts';
import { describeMachine } from './report/machine.ts';
import { formatHeading, formatOutcome } from './report/text.ts';
import { readFlags, type Settings } from './settings.ts';

async function runBenchmark(settings: Settings): Promise<Outcome[]> {
  const chosen = cases.filter(({ name }) => settings.only?.includes(name) ?? true);
  for (const entrant of chosen.flatMap((each) => entrantsOf(each, settings))) {
    if ('python' in entrant) findPython(entrant.environment);
  }
  const machine = describeMachine(settings);
  console.log(formatHeading(machine, settings));

  const outcomes: Outcome[] = [];
  for (const benchCase of chosen) {
    const outcome = await runCase(benchCase, settings);
    console.log(formatOutcome(outcome));
    outcomes.push(outcome);
  }

  const { rows, seed, threads, runs, device } = settings;
  const report = { date: new Date(), machine, settings: { rows, seed, threads, runs, device }, cases: outcomes };
  await mkdir(dirname(settings.json), { recursive: true });
  await writeFile(settings.json, `${JSON.stringify(report, null, 2)}\n`);
  console.error(`Wrote ${settings.json}`);
  return outcomes;
}

const peers = cases.flatMap(({ entrants }) => entrants.filter(({ peer }) => peer));
const flags = readFlags(
  cases.map(({ name }) => name),
  [...new Set(peers.map(({ name }) => name))],
);
await mkdir(flags.data, { recursive: true });
const scratch = await mkdtemp(join(flags.data, 'scratch-'));
try {
  const outcomes = await runBenchmark({ ...flags, scratch });
  const missed = outcomes.some(({ targets }) => targets.some(({ status }) => status === 'missed'));
  if (missed && flags.strict) process.exitCode = 1;
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
} finally {
  await rm(scratch, { recursive: true, force: true });
}

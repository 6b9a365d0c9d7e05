import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { runAgainst } from './against/run.ts';
import { allCases, chooseCases } from './cases/index.ts';
import { runMain } from './command-line.ts';
import { findPython } from './harness/python.ts';
import { entrantsOf, runCase } from './harness/run-case.ts';
import { useTestAddonIfSimulating } from './harness/test-addon.ts';
import { changesSince, readBaseline } from './report/baseline.ts';
import { newReport, writeReport } from './report/report.ts';
import { formatChanges, formatHeading, formatOutcome } from './report/text.ts';
import { type Flags, readFlags, type Settings } from './settings.ts';

/** Gives whether the run passes. */
async function runBenchmark(settings: Flags & Settings): Promise<boolean> {
  const chosen = chooseCases(settings);
  const report = newReport(settings);
  if (settings.baseline === settings.json) {
    throw new Error(`This run would overwrite its baseline ${settings.baseline}. Copy that, or give another --json.`);
  }
  const baseline = settings.baseline && (await readBaseline(settings.baseline, report, chosen));
  for (const entrant of chosen.flatMap((each) => entrantsOf(each, settings))) {
    if ('python' in entrant) findPython(entrant.environment);
  }
  console.log(formatHeading(report.machine, settings));

  for (const benchCase of chosen) {
    const outcome = await runCase(benchCase, settings);
    console.log(formatOutcome(outcome));
    report.cases.push(outcome);
    // A run that is cut short keeps the cases that it finished.
    await writeReport(report, settings.json);
  }
  console.error(`Wrote ${settings.json}`);

  const changes = baseline ? changesSince(baseline, report) : [];
  if (baseline) console.log(formatChanges(changes));
  const hasMissed = report.cases.some(({ targets }) => targets.some(({ status }) => status === 'missed'));
  return !(hasMissed && settings.strict) && !changes.some(({ hasDropped }) => hasDropped);
}

async function run(settings: Flags & Settings): Promise<boolean> {
  if (settings.against !== undefined)
    return runAgainst(settings.against, chooseCases(settings), settings, settings.json);
  if (!settings.prepareOnly) return runBenchmark(settings);
  for (const benchCase of chooseCases(settings)) await benchCase.prepare(settings);
  return true;
}

useTestAddonIfSimulating();
const peers = allCases.flatMap(({ entrants }) => entrants.filter(({ peer }) => peer));
const flags = readFlags(
  allCases.map(({ name }) => name),
  [...new Set(peers.map(({ name }) => name))],
);
await runMain(async () => {
  await mkdir(flags.data, { recursive: true });
  const scratch = flags.keep
    ? join(flags.keep, `${flags.rows}-rows-seed-${flags.seed}`)
    : await mkdtemp(join(flags.data, 'scratch-'));
  await mkdir(scratch, { recursive: true });
  try {
    return await run({ ...flags, scratch });
  } finally {
    if (!flags.keep) await rm(scratch, { recursive: true, force: true });
  }
});

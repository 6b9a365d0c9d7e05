import type { Case } from '../case.ts';
import { alignColumns } from '../report/columns.ts';
import { newReport, writeReport } from '../report/report.ts';
import { formatHeading, formatSpread } from '../report/text.ts';
import type { Settings } from '../settings.ts';
import { buildCommit } from './build.ts';
import { type BuildComparison, compareBuilds } from './compare-builds.ts';
import { thisSide, withOtherSide } from './side.ts';

function formatComparison(outcome: BuildComparison, ref: string): string {
  if ('failure' in outcome) return `${outcome.name}: NOT COMPARED, as ${outcome.failure}\n`;
  const titles = ['entrant', 'M rows/s here', `M rows/s at ${ref}`, 'ratio', ''];
  const rows = outcome.pairings.map(({ ours, theirs, ratio, differingColumns }) => [
    ours.entrant,
    ...[ours, theirs].map(({ rowsPerSecond }) => formatSpread(rowsPerSecond, 1e6, 3)),
    formatSpread(ratio, 1, 2),
    differingColumns.length > 0 ? `outputs DIFFER in ${differingColumns.join(', ')}` : '',
  ]);
  return `${[`${outcome.name}:`, ...alignColumns([titles, ...rows])].join('\n  ')}\n`;
}

/** Gives whether every case was compared. */
export async function runAgainst(ref: string, cases: Case[], settings: Settings, jsonPath: string): Promise<boolean> {
  const { cases: _none, ...conditions } = newReport(settings);
  const build = await buildCommit(ref);
  const report = { ...conditions, against: build.commit, duels: [] as BuildComparison[] };
  console.log(`${formatHeading(report.machine, settings)}A ratio above 1 means faster than ${build.commit}.\n`);
  await withOtherSide(build, settings, async (other) => {
    for (const benchCase of cases) {
      const outcome = compareBuilds(benchCase, [thisSide(settings), other], settings.runs);
      console.log(formatComparison(outcome, ref));
      report.duels.push(outcome);
      await writeReport(report, jsonPath);
    }
  });
  console.error(`Wrote ${jsonPath}`);
  return report.duels.every((outcome) => 'pairings' in outcome);
}

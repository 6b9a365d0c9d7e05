// Draws the README's chart from a report of the benchmark.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { newCommand, runMain } from '../command-line.ts';
import { readJson } from '../report/read-json.ts';
import { PACKAGE_ROOT, REPORT_PATH } from '../settings.ts';
import { CHART_RUN, reportSchema } from './comparisons.ts';
import { drawChart } from './svg.ts';

const { json, out } = newCommand('npm run bench:chart --')
  .option('--json <file>', "the benchmark's results", REPORT_PATH)
  .option('--out <file>', 'where the SVG goes', join(PACKAGE_ROOT, 'docs', 'speed.svg'))
  .parse()
  .opts<{ json: string; out: string }>();

await runMain(async () => {
  const refusal = (reason: string) => new Error(`${json} ${reason}. Run "${CHART_RUN}".`);
  await writeFile(out, drawChart(await readJson(json, reportSchema, 'a report of this benchmark on the CPU', refusal)));
  console.error(`Wrote ${out}`);
  return true;
});

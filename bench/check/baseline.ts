import { writeFile } from 'node:fs/promises';
import { z } from 'zod';
import { alignColumns } from '../report/columns.ts';
import { readJson } from '../report/read-json.ts';
import type { Conditions } from './conditions.ts';

/** Instructions a row, by path. */
export type Costs = Record<string, number>;

/** A path fails when it grows by more than this. */
const TOLERATED_PERCENT = 10;
const SIGNED = new Intl.NumberFormat('en', {
  signDisplay: 'exceptZero',
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});
const UPDATE = '"npm run bench:check -- --update"';

const baselineSchema = z.object({
  conditions: z.record(z.string(), z.string()),
  instructionsPerRow: z.record(z.string(), z.number().positive()),
});

/** Throws unless the file has a count of each of these paths, made under these conditions. */
export async function readBaseline(path: string, conditions: Conditions, names: string[]): Promise<Costs> {
  const refusal = (reason: string, cure = `Write it with ${UPDATE}.`) =>
    new Error(`Nothing was checked: the baseline ${path} ${reason}. ${cure}`);
  const baseline = await readJson(path, baselineSchema, 'a list of instruction counts', refusal);
  for (const [name, value] of Object.entries(conditions)) {
    if (baseline.conditions[name] === value) continue;
    throw refusal(
      `is for ${baseline.conditions[name]}, and this build has ${value}`,
      'Match it, or keep one of your own: add "--baseline FILE --update" before your change, and "--baseline FILE" after.',
    );
  }
  const absent = names.find((name) => !(name in baseline.instructionsPerRow));
  if (absent) throw refusal(`has no count for ${absent}`);
  return baseline.instructionsPerRow;
}

export async function writeBaseline(path: string, conditions: Conditions, instructionsPerRow: Costs): Promise<void> {
  await writeFile(path, `${JSON.stringify({ conditions, instructionsPerRow }, null, 2)}\n`);
}

export function compare(baseline: Costs, costs: Costs): { passes: boolean; text: string } {
  const changes = Object.entries(costs).map(([name, cost]) => {
    const percent = (100 * (cost - baseline[name])) / baseline[name];
    const verdict = percent > TOLERATED_PERCENT ? 'GREW' : percent < -TOLERATED_PERCENT ? 'fell' : 'ok';
    const change = `${SIGNED.format(percent)}%`;
    return { verdict, cells: [name, cost.toFixed(1), baseline[name].toFixed(1), change, verdict] };
  });
  const has = (wanted: string): boolean => changes.some(({ verdict }) => verdict === wanted);
  const titles = ['path', 'instructions a row', 'baseline', 'change', ''];
  const lines = alignColumns([titles, ...changes.map(({ cells }) => cells)]);
  if (has('GREW')) lines.push(`Work a row grew by over ${TOLERATED_PERCENT}%. Mend that, or accept it with ${UPDATE}.`);
  else if (has('fell')) lines.push(`Work a row fell by over ${TOLERATED_PERCENT}%. Keep the gain with ${UPDATE}.`);
  return { passes: !has('GREW'), text: lines.join('\n') };
}

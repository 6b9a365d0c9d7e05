import type { Outcome } from '../harness/contest.ts';
import type { Result, Spread } from '../harness/result.ts';
import { type Settings, STANDARD } from '../settings.ts';
import type { Verdict } from '../target.ts';
import type { Machine } from './machine.ts';

const COLUMN_TITLES = ['entrant', 'device', 'M rows/s', 'GB/s', 'peak MiB'];

export function formatHeading(machine: Machine, { rows, threads, runs, device }: Settings): string {
  const gpus = machine.gpus.map(({ name }) => name);
  const lines = [
    [machine.processor, `${machine.cores} cores`, machine.instructionSet, ...gpus, machine.platform].join(', '),
    formatVersions(machine.versions),
    `${rows} rows, ${threads} threads. Each figure is the median (least-most) of ${runs} runs.`,
  ];
  if (rows !== STANDARD.rows || threads !== STANDARD.threads || device !== STANDARD.device) {
    lines.push(`The targets are set for ${STANDARD.rows} rows and ${STANDARD.threads} CPU threads, unlike this run.`);
  }
  return `${lines.join('\n')}\n`;
}

export function formatOutcome({ name, summary, results, agreed, targets }: Outcome): string {
  const lines = [...alignColumns([COLUMN_TITLES, ...results.map(cellsOf)]), ...targets.map(formatVerdict)];
  if (agreed.length > 0) lines.push(`outputs agree: ${agreed.join(', ')}`);
  return `${name}: ${summary}\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

function cellsOf(result: Result): string[] {
  return [
    result.versions ? formatVersions(result.versions) : result.entrant,
    result.device,
    formatSpread(result.rowsPerSecond, 1e6, 3),
    formatSpread(result.bytesPerSecond, 1e9, 2),
    formatSpread(result.peakBytes, 2 ** 20, 0),
  ];
}

function formatVerdict({ status, claim, bound, required, goal, goalMet, ratio, against }: Verdict): string {
  if (ratio === undefined) return `${status}: ${claim}, ${bound} ${required}x; it needs --peers`;
  const beyond = goal === undefined ? '' : `; the goal of ${goal}x is ${goalMet ? 'met' : 'missed'}`;
  return `${status}: ${claim} (${against}) is ${ratio.toFixed(2)}x, and must be ${bound} ${required}x${beyond}`;
}

function formatSpread({ median, min, max }: Spread, unit: number, decimals: number): string {
  const format = (value: number) => (value / unit).toFixed(decimals);
  return `${format(median)} (${format(min)}-${format(max)})`;
}

function formatVersions(versions: Record<string, string>): string {
  return Object.entries(versions)
    .map((entry) => entry.join(' '))
    .join(', ');
}

function alignColumns(rows: string[][]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]))
      .join('   ')
      .trimEnd(),
  );
}

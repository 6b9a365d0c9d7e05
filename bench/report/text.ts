import type { Result, Spread } from '../harness/result.ts';
import type { Outcome } from '../harness/run-case.ts';
import { type Settings, STANDARD } from '../settings.ts';
import type { Verdict } from '../target.ts';
import type { Change } from './baseline.ts';
import { alignColumns } from './columns.ts';
import type { Machine } from './machine.ts';

const COLUMN_TITLES = ['entrant', 'device', 'M rows/s', 'GB/s', 'peak MiB'];

export function formatHeading(machine: Machine, { rows, threads, runs, device }: Settings): string {
  const gpus = machine.gpus.map(({ name }) => name);
  const lines = [
    [machine.processor, `${machine.cores} cores`, machine.instructionSet, ...gpus, machine.platform].join(', '),
    formatVersions(machine.versions),
    `${rows} rows, ${threads} threads. Each figure is the median (least-most) of ${runs} runs.`,
  ];
  if (rows !== STANDARD.rows) lines.push(`The targets are set for ${STANDARD.rows} rows, unlike this run.`);
  if (threads !== STANDARD.threads || device !== STANDARD.device) {
    lines.push(`All but the GPU cases' targets are set for ${STANDARD.threads} CPU threads, unlike this run.`);
  }
  if (machine.isGpuSimulated)
    lines.push('The GPU is SIMULATED on the host: no figure here says anything of a real one.');
  return `${lines.join('\n')}\n`;
}

export function formatOutcome({ name, summary, results, agreed, targets }: Outcome): string {
  const lines = [
    ...alignColumns([COLUMN_TITLES, ...results.map(cellsOf)]),
    ...results.flatMap(formatFigures),
    ...targets.map(formatVerdict),
  ];
  if (agreed.length > 0) lines.push(`outputs agree: ${agreed.join(', ')}`);
  return `${name}: ${summary}\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

export function formatChanges(changes: Change[]): string {
  const rows = changes.map(({ name, ratio, hasDropped }) =>
    ratio === undefined
      ? [name, '', 'not in the baseline']
      : [name, `${ratio.toFixed(2)}x`, hasDropped ? 'DROPPED' : 'ok'],
  );
  return ['rows/s over the baseline', ...alignColumns(rows)].join('\n  ');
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

function formatFigures({ entrant, figures }: Result): string[] {
  return Object.entries(figures).map(([name, spread]) => `${entrant}, ${name}: ${formatSpread(spread, 1, 2)}`);
}

function formatVerdict(verdict: Verdict): string {
  const { status, claim, bound, required, goal, goalMet, value, against, reason } = verdict;
  const unit = verdict.unit === undefined ? 'x' : ` ${verdict.unit}`.trimEnd();
  const demand = `${bound} ${required}${unit}`;
  if (value === undefined) return `${status}: ${claim}, ${demand}; ${reason}`;
  const subject = against === undefined ? claim : `${claim} (${against})`;
  const beyond = goal === undefined ? '' : `; the goal of ${goal}${unit} is ${goalMet ? 'met' : 'missed'}`;
  return `${status}: ${subject} is ${value.toFixed(2)}${unit}, and must be ${demand}${beyond}`;
}

export function formatSpread({ median, min, max }: Spread, unit: number, decimals: number): string {
  const format = (value: number) => (value / unit).toFixed(decimals);
  return `${format(median)} (${format(min)}-${format(max)})`;
}

function formatVersions(versions: Record<string, string>): string {
  return Object.entries(versions)
    .map((entry) => entry.join(' '))
    .join(', ');
}

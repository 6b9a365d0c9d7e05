import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Outcome } from '../harness/run-case.ts';
import type { Settings } from '../settings.ts';
import { describeMachine, type Machine } from './machine.ts';

/** What `--json` holds. */
export interface Report {
  date: Date;
  machine: Machine;
  settings: Pick<Settings, 'rows' | 'seed' | 'threads' | 'runs' | 'device'>;
  cases: Outcome[];
}

export function newReport(settings: Settings): Report {
  const { rows, seed, threads, runs, device } = settings;
  return {
    date: new Date(),
    machine: describeMachine(settings),
    settings: { rows, seed, threads, runs, device },
    cases: [],
  };
}

export async function writeReport(report: Omit<Report, 'cases'>, path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, `${JSON.stringify(report, null, 2)}\n`);
}

// The process of one run of one Node entrant. `peers/child.py` is its twin.

import { SIMULATED } from '../settings.ts';
import { loadCase } from './load-case.ts';
import type { Measurement, TrialOptions } from './measure.ts';
import { peakResidentBytes } from './peak-memory.ts';
import { checkRows } from './rows.ts';

async function runTrial(request: TrialOptions): Promise<Measurement> {
  const entrant = (await loadCase(request.case)).entrants.find(({ name }) => name === request.entrant);
  if (!entrant || 'python' in entrant) throw new Error(`${request.case} has no Node entrant "${request.entrant}".`);
  const trial = await entrant.setUp(request.workload, request.settings);
  await trial.warmUp();

  const startMs = performance.now();
  const rows = (await trial.run()) ?? trial.rows;
  const seconds = trial.seconds?.() ?? (performance.now() - startMs) / 1000;
  const peakBytes = trial.peakBytes?.() ?? peakResidentBytes();

  checkRows(entrant.name, rows, trial.rows);
  const device = trial.device?.();
  if (device !== undefined && device !== SIMULATED && !device.startsWith(request.settings.device)) {
    throw new Error(`${entrant.name} ran on ${device}, so this is no result for --device ${request.settings.device}.`);
  }
  const digest = request.wantsDigest ? await trial.digest?.() : undefined;
  const figures = await trial.finish?.();
  return { rows, bytes: trial.bytes, seconds, peakBytes, device: device ?? 'cpu', digest, figures };
}

console.log(JSON.stringify(await runTrial(JSON.parse(process.argv[2]))));

// The process of one run of one Node entrant. `peers/child.py` is its twin.
import { existsSync, readFileSync } from 'node:fs';
import { cases } from '../cases/index.ts';
import type { Measurement, Request } from './measure.ts';

const PROCESS_STATUS = '/proc/self/status';

/** On Linux `maxRSS` starts from the parent's size, and `VmHWM` does not. */
function peakResidentBytes(): number {
  const peak = existsSync(PROCESS_STATUS) && /^VmHWM:\s*(\d+) kB/m.exec(readFileSync(PROCESS_STATUS, 'utf8'));
  return 1024 * (peak ? Number(peak[1]) : process.resourceUsage().maxRSS);
}

async function runTrial(request: Request): Promise<Measurement> {
  const entrant = cases
    .find(({ name }) => name === request.case)
    ?.entrants.find(({ name }) => name === request.entrant);
  if (!entrant || 'python' in entrant) throw new Error(`${request.case} has no Node entrant "${request.entrant}".`);
  const trial = await entrant.setUp(request.workload, request.settings);
  await trial.warmUp();

  const startMs = performance.now();
  const rows = (await trial.run()) ?? trial.rows;
  const seconds = (performance.now() - startMs) / 1000;
  const peakBytes = peakResidentBytes();

  if (rows !== trial.rows) throw new Error(`${entrant.name} got through ${rows} of ${trial.rows} rows.`);
  const device = trial.device?.();
  if (device !== undefined && !device.startsWith(request.settings.device)) {
    throw new Error(`${entrant.name} ran on ${device}, so this is no result for --device ${request.settings.device}.`);
  }
  const digest = request.wantsDigest ? await trial.digest?.() : undefined;
  return { rows, bytes: trial.bytes, seconds, peakBytes, device: device ?? 'cpu', digest };
}

console.log(JSON.stringify(await runTrial(JSON.parse(process.argv[2]))));

import { existsSync, readFileSync } from 'node:fs';

const PROCESS_STATUS = '/proc/self/status';

/** Of this process, so far. On Linux `maxRSS` starts from the parent's size, and `VmHWM` does not. */
export function peakResidentBytes(): number {
  const peak = existsSync(PROCESS_STATUS) && /^VmHWM:\s*(\d+) kB/m.exec(readFileSync(PROCESS_STATUS, 'utf8'));
  return 1024 * (peak ? Number(peak[1]) : process.resourceUsage().maxRSS);
}

import type { StagedFile } from '../storage/storage.ts';
import { failing } from '../storage/system-error.ts';

export const STANDARD_OUTPUT = 'standard output';

/** A failed write is also an event, which ends the process unless something listens. */
function ignore(): void {}

function write(bytes: Uint8Array): Promise<void> {
  return new Promise<void>((resolve, reject) => {
    process.stdout.once('error', ignore).write(bytes, (error) => {
      if (error) return reject(error);
      process.stdout.off('error', ignore);
      resolve();
    });
  }).catch(failing('write to it', STANDARD_OUTPUT));
}

/** What was written cannot be taken back, so `abort` only leaves it unfinished. */
export const standardOutput: StagedFile = { write, commit: async () => {}, abort: async () => {} };

import { warn } from '../core/error.ts';

const unclosed = new Set<{ path: string }>();

function warnOfUnclosed(): void {
  for (const { path } of unclosed) warn(`${path} was not completed, as its writer was never closed. Call close().`);
  unclosed.clear();
}

/** Warns if the program runs out of work before the returned function is called, as that output is then lost. */
export function expectClose(path: string): () => void {
  const entry = { path };
  if (unclosed.size === 0) process.once('beforeExit', warnOfUnclosed);
  unclosed.add(entry);
  return () => {
    if (unclosed.delete(entry) && unclosed.size === 0) process.off('beforeExit', warnOfUnclosed);
  };
}

// Removes unfinished output however the process ends, short of a signal that cannot be caught.
import { constants } from 'node:os';

export const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** Shells report a signal as this plus its number. */
const SIGNALLED = 128;

const cleanups = new Set<() => void>();
const uninterruptible = new Set<Promise<unknown>>();

export function statusOfSignal(signal: NodeJS.Signals): number {
  return SIGNALLED + constants.signals[signal];
}

/** A first signal waits for this work, and a second does not. */
export function uninterrupted<T>(work: Promise<T>): Promise<T> {
  uninterruptible.add(work);
  return work.finally(() => uninterruptible.delete(work));
}

export async function whenInterruptible(): Promise<void> {
  await Promise.allSettled(uninterruptible);
}

function cleanUp(): void {
  for (const cleanup of cleanups) cleanup();
  cleanups.clear();
  updateListeners();
}

/**
 * Runs first and has then stopped listening, so that other listeners find things as they would be without Serrate.
 * Where there are any, what happens is up to them.
 */
async function onSignal(signal: NodeJS.Signals): Promise<void> {
  if (process.listenerCount(signal) > 0) return void setImmediate(updateListeners);
  await whenInterruptible();
  cleanUp();
  process.kill(process.pid, signal);
  // The first process of a container outlives its own signal.
  process.exit(statusOfSignal(signal));
}

function updateListeners(): void {
  process.off('exit', cleanUp);
  if (cleanups.size > 0) process.on('exit', cleanUp);
  for (const signal of ENDING_SIGNALS) {
    if (cleanups.size === 0) process.off(signal, onSignal);
    else if (!process.listeners(signal).includes(onSignal)) process.prependOnceListener(signal, onSignal);
  }
}

/** Runs `cleanup` at exit, unless cancelled. It must be synchronous, and not throw. A terminated worker runs none. */
export function atExit(cleanup: () => void): void {
  if (cleanups.has(cleanup)) return;
  cleanups.add(cleanup);
  updateListeners();
}

export function cancelAtExit(cleanup: () => void): void {
  if (cleanups.delete(cleanup)) updateListeners();
}

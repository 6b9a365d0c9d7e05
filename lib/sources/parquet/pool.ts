import { Thread } from './thread.ts';

/** Ranks an empty slot after an unused thread, and before a used one. */
const UNSTARTED_LOAD = 0.5;

/** Shared by the process. A source with `threads` threads uses only the first that many. */
const slots: Thread[] = [];

/** Acquires the least used thread that is not in `taken`, starting one only where none that runs is free. */
export function acquireThread(threads: number, taken: readonly Thread[] = []): Thread {
  const loadOf = (slot: number): number => {
    const thread = slots[slot];
    if (thread === undefined || thread.isEnded) return UNSTARTED_LOAD;
    return taken.includes(thread) ? Number.POSITIVE_INFINITY : thread.users;
  };
  let best = 0;
  for (let slot = 1; slot < Math.min(threads, slots.length + 1); slot++) if (loadOf(slot) < loadOf(best)) best = slot;
  if (slots[best] === undefined || slots[best].isEnded) slots[best] = new Thread();
  slots[best].acquire();
  return slots[best];
}

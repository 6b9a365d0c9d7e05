// An encoder may be closed at any time, and work under way must still find its tables.
import type { Model } from '../../plan/model.ts';

const holds = new WeakMap<Model, { count: number; free?(): void }>();

/** Starts `work` at once, and keeps the model's tables until it settles. */
export async function holding<T>(model: Model, work: () => Promise<T>): Promise<T> {
  const hold = holds.get(model) ?? { count: 0 };
  holds.set(model, hold);
  hold.count++;
  try {
    return await work();
  } finally {
    if (--hold.count === 0) {
      holds.delete(model);
      hold.free?.();
    }
  }
}

/** Calls `free` now, or else once nothing holds the model. */
export function whenUnheld(model: Model, free: () => void): void {
  const hold = holds.get(model);
  if (hold === undefined) free();
  else hold.free = free;
}

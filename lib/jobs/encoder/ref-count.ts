// An encoder may be closed at any time, and work under way must still find its tables.
import type { Model } from '../../plan/model.ts';

const refCounts = new WeakMap<Model, { count: number; free?(): void }>();

/** Starts `work` at once, and keeps the model's tables until it settles. */
export async function retainModel<T>(model: Model, work: () => Promise<T>): Promise<T> {
  const refs = refCounts.get(model) ?? { count: 0 };
  refCounts.set(model, refs);
  refs.count++;
  try {
    return await work();
  } finally {
    if (--refs.count === 0) {
      refCounts.delete(model);
      refs.free?.();
    }
  }
}

/** Calls `free` now, or else once nothing holds the model. */
export function whenReleased(model: Model, free: () => void): void {
  const refs = refCounts.get(model);
  if (refs === undefined) free();
  else refs.free = free;
}

/** How rows are dealt to ranks and cut into batches. Stored states depend on every rule here. */
export interface ShardSettings {
  ranks: number;
  batchSize: number;
  dropRemainder: boolean;
}

/** Each rank gets a run of the rows. The first ranks get one more where they do not divide evenly. */
export function shareStart(rank: number, rows: number, ranks: number): number {
  return rank * Math.floor(rows / ranks) + Math.min(rank, rows % ranks);
}

export function sharesOf(rows: number, ranks: number): number[] {
  return Array.from({ length: ranks }, (_, rank) => shareStart(rank + 1, rows, ranks) - shareStart(rank, rows, ranks));
}

/** The same for every rank. */
export function stepsOf(rows: number, { ranks, batchSize, dropRemainder }: ShardSettings): number {
  return dropRemainder
    ? Math.floor(Math.floor(rows / ranks) / batchSize)
    : Math.ceil(Math.ceil(rows / ranks) / batchSize);
}

/** The rows that a rank with that share has had after some steps. */
export function rowsAfter(
  taken: number,
  share: number,
  steps: number,
  { batchSize, dropRemainder }: ShardSettings,
): number {
  if (dropRemainder) return Math.min(taken, steps) * batchSize;
  if (taken >= steps) return share;
  // A rank that would have nothing left for its last step saves a row from the one before.
  const savesRow = taken === steps - 1 && taken > 0 && taken * batchSize === share && batchSize > 1;
  return Math.min(taken * batchSize, share) - (savesRow ? 1 : 0);
}

/** The sizes of a rank's batches from a step on. Only the last two can be short. */
export function batchesFrom(
  taken: number,
  share: number,
  steps: number,
  settings: ShardSettings,
): { fullBatches: number; lastRows: number[] } {
  const firstLast = Math.max(taken, steps - 2);
  const rowsOf = (step: number): number =>
    rowsAfter(step + 1, share, steps, settings) - rowsAfter(step, share, steps, settings);
  const lastRows = Array.from({ length: Math.max(steps - firstLast, 0) }, (_, at) => rowsOf(firstLast + at));
  return { fullBatches: firstLast - taken, lastRows };
}

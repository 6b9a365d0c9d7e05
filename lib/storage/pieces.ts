import type { StagedFile } from './storage.ts';

/** A smaller piece is quicker to copy beside its neighbours than to write by itself. */
const LEAST_UNCOPIED_BYTES = 64 << 10;
/** Node counts the bytes of one call in an int32. */
const MOST_GATHERED_BYTES = 1 << 30;

export const sizeOfPieces = (pieces: readonly Uint8Array[]): number =>
  pieces.reduce((total, { length }) => total + length, 0);

/** Writes them one after another. None is copied where the file can gather them, and otherwise only small ones are. */
export async function writePieces(file: StagedFile, pieces: readonly Uint8Array[]): Promise<void> {
  const sizeBytes = sizeOfPieces(pieces);
  if (sizeBytes === 0) return;
  if (file.gather !== undefined && sizeBytes <= MOST_GATHERED_BYTES) return file.gather(pieces);
  const runs: Uint8Array[][] = [[]];
  for (const piece of pieces) {
    if (piece.length < LEAST_UNCOPIED_BYTES) runs[runs.length - 1].push(piece);
    else runs.push([piece], []);
  }
  for (const run of runs) if (run.length > 0) await file.write(run.length === 1 ? run[0] : Buffer.concat(run));
}

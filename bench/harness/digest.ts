import { createHash, type Hash } from 'node:crypto';

/** An output, summed up by column. Both parts must be sensitive to the order of the rows. */
export interface Digest {
  /** Checksums, which must be equal. */
  exact: Record<string, string>;
  /** Sums of floats, which must agree to a relative `TOLERANCE`. */
  close: Record<string, number>;
}

/** A running SHA-256 for each column. */
export class ColumnHashes {
  readonly #hashes = new Map<string, Hash>();

  add(column: string, bytes: NodeJS.ArrayBufferView): void {
    this.#hashes.set(column, (this.#hashes.get(column) ?? createHash('sha256')).update(bytes));
  }

  /** Ends the hashes. */
  checksums(): Digest['exact'] {
    return Object.fromEntries([...this.#hashes].map(([column, hash]) => [column, hash.digest('hex')]));
  }
}

/** Logarithms from different libraries differ by an ulp of float32, which is 1.2e-7. */
const TOLERANCE = 1e-6;

/** Names the columns in which two digests differ, or which only one of them has. */
export function differingColumns(a: Digest, b: Digest): string[] {
  const isClose = (x: number, y: number) => Math.abs(x - y) <= TOLERANCE * Math.abs(x);
  return [
    ...Object.keys({ ...a.exact, ...b.exact }).filter((name) => a.exact[name] !== b.exact[name]),
    ...Object.keys({ ...a.close, ...b.close }).filter((name) => !isClose(a.close[name], b.close[name])),
  ];
}

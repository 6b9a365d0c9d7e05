// Cuts a gzip file into blocks at its restart points. Stored states depend on where those are.
import type { Restart } from '../../addon/splits.ts';
import type { StoredFile } from '../../storage/storage.ts';
import type { Block, Split, TextCount, Wanted } from '../part.ts';

/** A point's state takes up to 32 KiB, and about 13 KiB for a click log. */
const LEAST_SPACING_BYTES = 1 << 20;
/** Half of what the addon checks before it inflates any of it. */
const MOST_SPACING_BYTES = 8 << 20;
/** Between those two, a file has no more points than this, which bounds the memory that counting it takes. */
const MOST_RESTARTS = 8192;

const FILE_START = { row: 0, byte: 0, storedByte: 0, crc: 0 };

/** Undefined for a file that is too small to cut. */
export function restartBytesFor(sizeBytes = 0): number | undefined {
  if (sizeBytes <= LEAST_SPACING_BYTES) return undefined;
  return Math.min(Math.max(Math.ceil(sizeBytes / MOST_RESTARTS), LEAST_SPACING_BYTES), MOST_SPACING_BYTES);
}

/** One block from the row of each restart point to that of the next. */
export function gzipBlocks(
  stored: StoredFile,
  rows: number,
  { crc, restarts, stateOf }: NonNullable<TextCount['gzip']>,
  wholeSplitOf: (wanted: Wanted) => Split,
): Block[] {
  return [undefined, ...restarts].map((restart, at): Block => {
    const start = restart ?? FILE_START;
    const next: Restart | undefined = restarts[at];
    const span = {
      beginByte: start.storedByte,
      endByte: next?.storedByte ?? stored.sizeBytes ?? 0,
      crcBefore: start.crc,
      crcAfter: next?.crc ?? crc,
      textBytes: next && next.byte - start.byte,
    };
    const place = restart && {
      firstRow: restart.row,
      firstLine: restart.line,
      firstByte: restart.byte,
      skippedBytes: 0,
    };
    async function* data(): AsyncIterable<Uint8Array> {
      if (restart) yield await stateOf(restart);
      if (stored.stamp === undefined) yield* stored.stream(span.beginByte, span.endByte);
    }
    const blockRows = (next?.row ?? rows) - start.row;
    const split = (wanted: Wanted): Split => {
      const whole = wholeSplitOf(wanted);
      const native = { ...whole.native, ...place, span, stopsMidFile: next !== undefined };
      return { ...whole, native, rows: blockRows, data };
    };
    return { rows: blockRows, split };
  });
}

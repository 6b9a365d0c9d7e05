import { joinRanges, type Range, readRange } from '../../storage/ranges.ts';
import type { StoredFile } from '../../storage/storage.ts';
import type { BatchHeader } from './metadata.ts';

/** Gives these ranges of a message's body, which the caller has checked against its size. */
export type Body = (ranges: readonly Range[], allocate?: (sizeBytes: number) => ArrayBuffer) => Promise<Uint8Array[]>;

export interface Message extends BatchHeader {
  body: Body;
}

/** Reading this much more costs less than another request. */
const GAP_BYTES = 256 << 10;

export function bodyInMemory(bytes: Uint8Array): Body {
  return async (ranges) => ranges.map(({ begin, end }) => bytes.subarray(begin, end));
}

/** Reads nothing until it is asked, and then little beside the ranges. */
export function bodyInFile(stored: StoredFile, offset: number): Body {
  return async (ranges, allocate) => {
    const filled = ranges.filter(({ begin, end }) => end > begin);
    const joined = joinRanges(filled, GAP_BYTES);
    const chunks = await Promise.all(
      joined.map(({ begin, end }) => readRange(stored, { begin: offset + begin, end: offset + end }, allocate)),
    );
    return ranges.map(({ begin, end }) => {
      if (begin === end) return new Uint8Array(0);
      const at = joined.findIndex((range) => range.begin <= begin && end <= range.end);
      return chunks[at].subarray(begin - joined[at].begin, end - joined[at].begin);
    });
  };
}

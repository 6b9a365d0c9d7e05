import type { StoredFile } from './storage.ts';

/** The bytes [begin, end) of a file. */
export interface Range {
  begin: number;
  end: number;
}

/** Reads into a buffer of its own, which is aligned for any type and may be transferred. */
export async function readRange(
  file: StoredFile,
  { begin, end }: Range,
  allocate = (sizeBytes: number): ArrayBuffer => new ArrayBuffer(sizeBytes),
): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = new Uint8Array(allocate(end - begin), 0, end - begin);
  if (begin === end) return bytes;
  if (file.readInto) return file.readInto(bytes, begin).then(() => bytes);
  let filled = 0;
  for await (const chunk of file.stream(begin, end)) {
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  return bytes;
}

/** Keeps a joined range far below the largest typed array. */
const MAX_JOINED_BYTES = 256 << 20;

/** Joins each range to the one before it, where it starts at most `gapBytes` after that one's end. */
export function joinRanges(ranges: readonly Range[], gapBytes: number): Range[] {
  const joined: Range[] = [];
  for (const { begin, end } of ranges) {
    const last = joined.at(-1);
    if (last && begin >= last.end && begin - last.end <= gapBytes && end - last.begin <= MAX_JOINED_BYTES)
      last.end = end;
    else joined.push({ begin, end });
  }
  return joined;
}

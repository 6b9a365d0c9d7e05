import { addon } from '../../addon/addon.ts';
import { type Rows, without } from './segments.ts';

/** How far a rank has read its share. With no shuffle, `windowRows` is 0. */
export interface ShareProgress {
  readRows: number;
  windowRows: number;
  key: number[];
}

function rowsIntoWindow({ readRows, windowRows }: ShareProgress): number {
  return windowRows === 0 ? 0 : readRows % windowRows;
}

/** Replays the window that a rank stopped in. Gives its unread rows in the order they come out, and its size. */
function unreadInWindow(
  share: Rows,
  { readRows, windowRows, key }: ShareProgress,
): [unread: Uint32Array, rows: number] {
  const number = Math.floor(readRows / windowRows);
  const order = addon().shuffledOrder([...key, number], Math.min(windowRows, share.count - number * windowRows));
  return [order.subarray(readRows % windowRows), order.length];
}

/** What is left of a share, in its order. The window is replayed only once a slice reaches into it. */
export function leftoverOf(share: Rows, progress: ShareProgress): Rows {
  const { readRows, windowRows } = progress;
  const count = share.count - readRows;
  const intoWindow = rowsIntoWindow(progress);
  const windowStart = readRows - intoWindow;
  const scattered = intoWindow === 0 ? 0 : Math.min(windowRows - intoWindow, count);
  let keeps: Uint8Array | undefined;
  return {
    count,
    slice(begin, end) {
      if (begin >= scattered) return share.slice(readRows + begin, readRows + end);
      keeps ??= addon().maskOf(...unreadInWindow(share, progress));
      const first = addon().spanOfKept(keeps, begin);
      const last = end === count ? share.count - windowStart : addon().spanOfKept(keeps, end);
      return without(share.slice(windowStart + first, windowStart + last), keeps.subarray(first, last));
    },
  };
}

/** The order that the first window of the leftover rows must take, where that is part of a window. */
export function firstOrderOf(share: Rows, progress: ShareProgress): Uint32Array | undefined {
  return rowsIntoWindow(progress) === 0 ? undefined : addon().renumberKept(...unreadInWindow(share, progress));
}

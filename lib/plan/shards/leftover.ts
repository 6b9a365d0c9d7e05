import { addon } from '../../addon/addon.ts';
import { type Rows, spanOf, without } from './segments.ts';

/** How far a rank has read its share. With no shuffle, `windowRows` is 0. */
export interface Place {
  readRows: number;
  windowRows: number;
  key: number[];
}

/** The window that a rank stopped in, whose unread rows are scattered over it. */
interface BrokenWindow {
  /** 1 for each row that is unread. */
  keeps: Uint8Array;
  /** Those rows, in the order in which they come out. */
  unread: Uint32Array;
}

function rowsIntoWindow({ readRows, windowRows }: Place): number {
  return windowRows === 0 ? 0 : readRows % windowRows;
}

function brokenWindow(share: Rows, { readRows, windowRows, key }: Place): BrokenWindow {
  const number = Math.floor(readRows / windowRows);
  const order = addon().shuffledOrder([...key, number], Math.min(windowRows, share.count - number * windowRows));
  const unread = order.subarray(readRows % windowRows);
  const keeps = new Uint8Array(order.length);
  for (let at = 0; at < unread.length; at++) keeps[unread[at]] = 1;
  return { keeps, unread };
}

/** What is left of a share, in its order. The window is replayed only once a slice reaches into it. */
export function leftoverOf(share: Rows, place: Place): Rows {
  const { readRows, windowRows } = place;
  const count = share.count - readRows;
  const intoWindow = rowsIntoWindow(place);
  const windowStart = readRows - intoWindow;
  const scattered = intoWindow === 0 ? 0 : Math.min(windowRows - intoWindow, count);
  let keeps: Uint8Array | undefined;
  return {
    count,
    slice(begin, end) {
      if (begin >= scattered) return share.slice(readRows + begin, readRows + end);
      keeps ??= brokenWindow(share, place).keeps;
      const first = spanOf(keeps, begin);
      const last = end === count ? share.count - windowStart : spanOf(keeps, end);
      return without(share.slice(windowStart + first, windowStart + last), keeps.subarray(first, last));
    },
  };
}

/** The order that the first window of the leftover rows must take, where that is part of a window. */
export function firstOrderOf(share: Rows, place: Place): Uint32Array | undefined {
  if (rowsIntoWindow(place) === 0) return undefined;
  const { keeps, unread } = brokenWindow(share, place);
  const placeAmongKept = new Uint32Array(keeps.length);
  for (let row = 1; row < keeps.length; row++) placeAmongKept[row] = placeAmongKept[row - 1] + keeps[row - 1];
  return unread.map((row) => placeAmongKept[row]);
}

import { sum } from '../sum.ts';
import type { Bin } from './sketch.ts';

/** More would see finer changes, and would take more of a small sample's noise for drift. */
const GROUPS = 32;

/** The shares of a kind of value, in the source and in the fit. */
export type SharePair = [now: number, fit: number];

/** Joins neighbours until they hold about 1 / GROUPS of the values. One that holds as much stays alone. */
function grouped(pairs: SharePair[]): SharePair[] {
  const isFull = ([now, fit]: SharePair): boolean => now + fit >= 2 / GROUPS;
  const groups: SharePair[] = [];
  for (const pair of pairs) {
    const last = groups.at(-1);
    if (last === undefined || isFull(last) || isFull(pair)) groups.push(pair);
    else groups[groups.length - 1] = [last[0] + pair[0], last[1] + pair[1]];
  }
  return groups;
}

/** The total variation distance. */
const distance = (pairs: SharePair[]): number => Math.min(1, sum(pairs, ([now, fit]) => Math.abs(now - fit)) / 2);

/** The shares of the unknown keys, and then of each group of bins. `unknown` holds counts. */
export function groupsOf(bins: readonly Bin[], unknown: [now: number, fit: number]): SharePair[] {
  const total = unknown[0] + sum(bins, ({ count }) => count) || 1;
  const fitTotal = unknown[1] + sum(bins, ({ fitCount }) => fitCount) || 1;
  return [
    [unknown[0] / total, unknown[1] / fitTotal],
    ...grouped(bins.map(({ count, fitCount }) => [count / total, fitCount / fitTotal])),
  ];
}

/** With no `groups`, only the null rates are compared. `holdsFills` says that they have the missing values too. */
export function driftOf(nulls: SharePair, groups: SharePair[] | undefined, holdsFills: boolean): number {
  const ofNulls = Math.abs(nulls[0] - nulls[1]);
  if (groups === undefined) return ofNulls;
  if (holdsFills) return Math.max(ofNulls, distance(groups));
  return distance([nulls, ...groups.map(([now, fit]): SharePair => [now * (1 - nulls[0]), fit * (1 - nulls[1])])]);
}

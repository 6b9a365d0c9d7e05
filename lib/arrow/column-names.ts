import { cached } from '../core/cached.ts';
import { type Place, SerrateError } from '../core/error.ts';
import { nearest } from '../core/nearest.ts';

const placesByFoldedName = cached((names: readonly string[]) => {
  const places = new Map<string, number[]>();
  for (const [place, name] of names.entries()) {
    const folded = name.toLowerCase();
    if (places.get(folded)?.push(place) === undefined) places.set(folded, [place]);
  }
  return places;
});

/** The places of a name among `names`, which must not change: spelt exactly, or else in another case. */
export function placesOf(name: string, names: readonly string[]): number[] {
  const places = placesByFoldedName(names).get(name.toLowerCase()) ?? [];
  const exact = places.filter((place) => names[place] === name);
  return exact.length > 0 ? exact : places;
}

export function hasColumn(name: string, names: readonly string[]): boolean {
  return placesOf(name, names).length > 0;
}

/** The place of each wanted column. `cure` follows the nearest name in the error for an absent one. */
export function matchColumns(
  wanted: readonly string[],
  names: readonly string[],
  place: Place,
  cure: (column: string) => string,
): number[] {
  return wanted.map((column) => {
    const places = placesOf(column, names);
    if (places.length === 1) return places[0];
    const guess = nearest(column, names);
    const message =
      places.length > 1
        ? `${places.length} columns have this name. Rename all but one.`
        : `there is no such column.${guess === undefined ? '' : ` The nearest name is "${guess.slice(0, 80)}".`} ${cure(column)}`;
    throw new SerrateError('BAD_DATA', message, { ...place, column });
  });
}

export const LABEL_CURE = 'To encode rows without labels, use mode "predict".';
export const COLUMN_CURE = 'Name the right one with "column" in the spec.';

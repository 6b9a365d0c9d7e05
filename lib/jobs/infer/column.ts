/** The first rows of one column, as text whatever the source. */
export interface SampledColumn {
  name: string;
  shape: 'scalar' | 'list' | 'lists' | 'map';
  /** The type of the values; for a map, of its keys. Every cell of a text file is `text`. */
  leaf: 'text' | 'integer' | 'float';
  /** Each row's steps, and each step's values. A scalar is one step of one value, and a missing value is `''`. */
  rows: string[][][];
  /** Whether a map's values are numbers. */
  hasWeights?: boolean;
  /** Why no feature can read it, as a sentence. */
  obstacle?: string;
}

export function scalarRow(value: string): string[][] {
  return value === '' ? [] : [[value]];
}

export function presentValues({ rows }: Pick<SampledColumn, 'rows'>): string[] {
  const values: string[] = [];
  for (const steps of rows) for (const step of steps) for (const value of step) if (value !== '') values.push(value);
  return values;
}

/** The share of the items that pass; 0 of none. */
export function shareOf<T>(items: readonly T[], passes: (item: T) => boolean): number {
  return items.filter(passes).length / Math.max(items.length, 1);
}

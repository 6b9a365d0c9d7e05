import { hasColumn, placesOf } from '../../arrow/column-names.ts';

/** What a sampler or a join needs of a table, under the spec's names. */
export interface WantedTable {
  columns: string[];
  weightColumn?: string;
  /** Read where any file has them, and then required of every file. */
  optionalColumns?: string[];
  /** For an absent column, where `rename` is not on offer. */
  cure?: string;
  /** Names the positional columns of TorchEasyRec's text form. */
  form: { kind: 'items'; id: string } | { kind: 'edges'; user: string; id: string };
}

export const WEIGHT_COLUMN = 'weight';
export const RENAME_CURE = `Give one of the table's columns this name with "rename".`;

/** A table's names as the spec knows them. A column that has lost its name to another is called "". */
export function renamed(names: readonly string[], rename: Record<string, string> = {}): string[] {
  const targets = new Map<number, string>();
  for (const [from, to] of Object.entries(rename)) for (const place of placesOf(from, names)) targets.set(place, to);
  const taken = [...targets.values()];
  return names.map((name, place) => targets.get(place) ?? (taken.includes(name) ? '' : name));
}

/** The columns to copy, in order, given the renamed columns of every file. */
export function chooseColumns(
  { columns, weightColumn, optionalColumns = [], form }: WantedTable,
  files: readonly (readonly string[])[],
): { names: string[]; weightColumn?: string } {
  const isPresent = (name: string): boolean => files.some((names) => hasColumn(name, names));
  const weight = weightColumn ?? (form.kind === 'edges' && isPresent(WEIGHT_COLUMN) ? WEIGHT_COLUMN : undefined);
  const names = [...new Set([...columns, ...(weight ? [weight] : []), ...optionalColumns.filter(isPresent)])];
  return { names, weightColumn: weight };
}

/** Throws unless a run did all of its work. */
export function checkRows(name: string, rows: number, expected: number): void {
  if (rows !== expected) throw new Error(`${name} got through ${rows} of ${expected} rows.`);
}

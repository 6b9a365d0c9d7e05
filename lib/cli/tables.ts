/** One that is not 0 or 1 never looks it. */
export function percent(share: number | undefined): string {
  if (share === undefined) return '';
  if (share > 0 && share < 0.0005) return '<0.1%';
  return share < 1 && share >= 0.9995 ? '>99.9%' : `${(100 * share).toFixed(1)}%`;
}

/** The lines of a table whose first two columns and last are text, and whose others are numbers. */
export function aligned(table: string[][]): string[] {
  const widths = table[0].map((_, column) => table.reduce((most, row) => Math.max(most, row[column].length), 0));
  const align = (cell: string, column: number): string =>
    column === widths.length - 1 ? cell : column < 2 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return table.map((row) => row.map(align).join('  ').trimEnd());
}

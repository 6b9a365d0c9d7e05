// Numbers and tables as the commands print them.

export function formatCount(count: number): string {
  return Math.round(count).toLocaleString('en-US');
}

/** `1 row`, `1,024 rows`. */
export function pluralize(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

export function describeSpeed(rows: number, startMs: number): string {
  const seconds = (performance.now() - startMs) / 1000;
  return `in ${seconds.toFixed(2)} s (${formatCount(rows / seconds)} rows/s)`;
}

/** Never rounds to 0% or 100% a share that is not exactly that. */
export function percent(share: number | undefined): string {
  if (share === undefined) return '';
  if (share > 0 && share < 0.0005) return '<0.1%';
  return share < 1 && share >= 0.9995 ? '>99.9%' : `${(100 * share).toFixed(1)}%`;
}

/** The lines of a table whose first two columns and last are text, and whose others are numbers. */
export function alignColumns(table: string[][]): string[] {
  const widths = table[0].map((_, column) => table.reduce((most, row) => Math.max(most, row[column].length), 0));
  const align = (cell: string, column: number): string =>
    column === widths.length - 1 ? cell : column < 2 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return table.map((row) => row.map(align).join('  ').trimEnd());
}

/** A sentence for each count that is not 0. */
export function describeLeftOut({ filteredRows, badRows }: { filteredRows: number; badRows: number }): string[] {
  return [
    ...(filteredRows > 0 ? [`Rows left out by --where: ${formatCount(filteredRows)}.`] : []),
    ...(badRows > 0 ? [`Bad rows skipped: ${formatCount(badRows)}.`] : []),
  ];
}

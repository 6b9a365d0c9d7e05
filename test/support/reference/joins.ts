// The oracle of joins, over plain rows.

const isMissing = (cell) => cell === null || cell === undefined || cell === '';

/** Each join is `{ on, rows }`. Keys are compared as text, and a row's own columns come first. */
export function joinReference(rows, joins) {
  return joins.reduce((joined, { on, rows: table }) => {
    const parts = [on].flat();
    const matches = (row, other) => parts.every((part) => !isMissing(row[part]) && `${row[part]}` === `${other[part]}`);
    const nulls = Object.fromEntries(Object.keys(table[0]).map((column) => [column, null]));
    return joined.map((row) => ({ ...(table.find((other) => matches(row, other)) ?? nulls), ...row }));
  }, rows);
}

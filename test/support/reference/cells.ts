// Cuts a cell into steps and values. A cell is null, text, bytes, a number, a bigint, a boolean, an array or a Map.

const MISSING_NUMBER = /^(na|n\/a|nan|null|\\n)$/i;

export const cellOf = (row, column) => (Object.hasOwn(row, column) ? (row[column] ?? null) : null);
export const isMissing = (value) => value === null || value === '' || Number.isNaN(value);
export const isMissingNumber = (value) => isMissing(value) || (typeof value === 'string' && MISSING_NUMBER.test(value));

const isEmpty = (cell) => (Array.isArray(cell) && cell.length === 0) || (cell instanceof Map && cell.size === 0);

/** The values of a row or step. An empty one is one missing value. A map gives `{ id, weight }` entries. */
export function split(cell, { separator }) {
  if (isEmpty(cell)) return [null];
  if (cell instanceof Map) return [...cell].map(([id, weight]) => ({ id, weight }));
  if (Array.isArray(cell)) return cell.flatMap((item) => split(item, { separator }));
  return typeof cell === 'string' && separator !== undefined ? cell.split(separator) : [cell];
}

/** The values of each step. A feature that is no sequence has one step a row. */
export function stepsOf(row, feature, missing) {
  const cell = cellOf(row, feature.column ?? feature.name);
  if (!feature.sequence) return [split(cell, feature)];
  if (isEmpty(cell) || (!Array.isArray(cell) && missing(cell))) return feature.fill === undefined ? [] : [[null]];
  const { delimiter = ';', maxLength = Infinity, keep = 'last' } = feature.sequence;
  const steps = typeof cell === 'string' ? cell.split(delimiter) : Array.isArray(cell) ? cell : [cell];
  const kept = keep === 'first' ? steps.slice(0, maxLength) : steps.slice(-maxLength);
  return kept.map((step) => split(step, feature));
}

/** `{ id, weight }` for a value of a sparse feature. */
export function weigh(value, { weighted }) {
  if (value?.id !== undefined) return { id: value.id, weight: weighted ? Number(value.weight) : 1 };
  if (!weighted || isMissing(value)) return { id: value, weight: 1 };
  const [id, weight] = value.split(':');
  return { id, weight: Number(weight) };
}

// Builds Arrow tables from plain rows. Types are spelt as arrow-data.ts describes.
import { Field, makeData, RecordBatch, Schema, Struct, Table } from 'apache-arrow';
import { dataOf } from './arrow-data.ts';

export { dataOf };

/** A record batch of `[name, data]` pairs. */
export function recordBatchOf(columns) {
  const fields = columns.map(([name, data]) => new Field(name, data.type, true));
  const children = columns.map(([, data]) => data);
  const struct = makeData({ type: new Struct(fields), length: children[0].length, children });
  return new RecordBatch(new Schema(fields), struct);
}

/** A table of the columns in `types` (name → type), with a new chunk at each row number in `cuts`. */
export function tableOf(types, rows, { cuts = [], lead = 0 } = {}) {
  const bounds = [0, ...cuts.map((cut) => Math.min(cut, rows.length)).sort((a, b) => a - b), rows.length];
  const chunks = bounds.slice(1).map((end, index) => {
    const cellsOf = (name) => rows.slice(bounds[index], end).map((row) => row[name]);
    return recordBatchOf(Object.entries(types).map(([name, type]) => [name, dataOf(type, cellsOf(name), lead)]));
  });
  // Each dictionary type has an id of its own, and a table's chunks must agree on it.
  const { schema } = chunks[0];
  return new Table(
    schema,
    chunks.map(({ data }) => new RecordBatch(schema, data)),
  );
}

/** A table whose one column is `x`. */
export function columnOf(type, values, layout) {
  const rows = values.map((x) => ({ x }));
  return tableOf({ x: type }, rows, layout);
}

// Looks into the copies that samplers keep of their tables.
import { Vector } from 'apache-arrow';
import { recordBatchesOf } from '../../dist/jobs/table/segment-rows.js';

function plain(cell) {
  if (cell instanceof Vector) return [...cell].map(plain);
  return typeof cell === 'object' && cell !== null && !ArrayBuffer.isView(cell) ? new Map(cell) : cell;
}

/** Name → cells. */
export function columnsOf({ segments }) {
  const batches = segments.flatMap(recordBatchesOf);
  const cellsOf = (name) => batches.flatMap((batch) => plain(batch.getChild(name)));
  return Object.fromEntries(batches[0].schema.names.map((name) => [name, cellsOf(name)]));
}

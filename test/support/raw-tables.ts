// Looks into the copies that samplers keep of their tables.
import { Vector } from 'apache-arrow';
import { addon } from '../../dist/addon/addon.js';
import { exportBatch } from '../../dist/jobs/table/export-rows.js';

function plain(cell) {
  if (cell instanceof Vector) return [...cell].map(plain);
  return typeof cell === 'object' && cell !== null && !ArrayBuffer.isView(cell) ? new Map(cell) : cell;
}

export const placeOf = ({ handle }, row) => addon().placeRow(handle, row);

/** As they would be saved. */
export function recordBatchesOf(table) {
  const batchesIn = ({ cuts }) => cuts.slice(1).map((end, at) => exportBatch(table, { begin: cuts[at], end }));
  return Promise.all(addon().listSegments(table.handle).flatMap(batchesIn));
}

/** Name → cells. */
export async function columnsOf(table) {
  const batches = await recordBatchesOf(table);
  const cellsOf = (name) => batches.flatMap((batch) => plain(batch.getChild(name)));
  return Object.fromEntries(batches[0].schema.names.map((name) => [name, cellsOf(name)]));
}

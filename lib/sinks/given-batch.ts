import { isArrow } from '../arrow/data.ts';
import { inputRowsOf } from '../batch/layout.ts';
import type { Batch, Features } from '../batch/types.ts';
import { SerrateError } from '../core/error.ts';

const WHOLE_FORMATS = 'Write jsonl or arrow, which keep a batch whole';

/** The lengths come last, as they may be made on demand. */
function hasOnlyEmptyArrays({ dense, sparse, sequences }: Features): boolean {
  const arrays = [dense.values, sparse.values, ...Object.values(sequences).map(({ steps }) => steps)];
  return arrays.every(({ length }) => length === 0) && sparse.lengths.length === 0;
}

/** Under `mergeGroups` the sampled rows come after the input rows, and only the item features go on into them. */
function isMerged({ items, itemProbabilities }: Batch): boolean {
  return items === undefined && itemProbabilities !== undefined;
}

/** The rows that labels and kept columns have: all, except in a merged batch. */
export function labelledRowsOf(batch: Batch): number {
  if (!isMerged(batch)) return batch.rows;
  const [labels] = [...Object.values(batch.labels), ...Object.values(batch.sampleWeights)];
  return labels?.length ?? batch.kept?.numRows ?? inputRowsOf(batch);
}

export function checkBatch(batch: Batch): void {
  if (!ArrayBuffer.isView(batch?.dense?.values) || !ArrayBuffer.isView(batch.sparse?.values)) {
    const isOnDevice = typeof batch === 'object' && batch !== null && 'toHost' in batch;
    const cure =
      batch === undefined ? ' A batch has "kept" only under the option keep.' : isOnDevice ? ' Call toHost first.' : '';
    throw new SerrateError('BAD_OPTION', `write takes a batch, or an Arrow Table or RecordBatch.${cure}`);
  }
  const { items, kept } = batch;
  const groups = (items === undefined ? [batch] : [batch, items]).filter(({ rows }) => rows > 0);
  if (groups.length > 0 && groups.every(hasOnlyEmptyArrays))
    throw new SerrateError('BAD_OPTION', 'the batch was released. Release it only once write has settled.');
  const rows = labelledRowsOf(batch);
  if (kept !== undefined && !(isArrow(kept) && kept.numRows === rows))
    throw new SerrateError('BAD_DATA', `the batch's "kept" is not a Table of its ${rows} rows. Write it by itself.`);
}

/** Refuses a batch of which a table with a row for each of its rows would lose something. */
export function requirePlainRows(batch: Batch): void {
  const { rows, items, itemProbabilities, relations } = batch;
  if (relations !== undefined)
    throw new SerrateError(
      'BAD_OPTION',
      `a batch of edges does not fit a table of one row for each input row. ${WHOLE_FORMATS}.`,
    );
  const hasOwnItemRows = items !== undefined && items.rows !== rows && items.rows > 0;
  if (!hasOwnItemRows && itemProbabilities === undefined) return;
  const what = items === undefined ? 'padded for its sampled items' : 'with sampled items';
  const message = `a batch ${what} does not fit a table of one row for each input row. ${WHOLE_FORMATS}, or use mode "predict".`;
  throw new SerrateError('BAD_OPTION', message);
}

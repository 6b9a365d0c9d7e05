import { addon } from '../../addon/addon.ts';
import { readTuning } from '../../addon/tuning.ts';
import { keptText } from '../../batch/kept.ts';
import { textPlan } from '../../plan/plan.ts';
import { RowLines } from '../../plan/row-lines.ts';
import type { Part } from '../../sources/part.ts';
import { BatchStream } from '../pipeline/batch-stream.ts';
import { cpuEngineFor } from '../pipeline/cpu-engine.ts';
import { Run, type RunOptions } from '../pipeline/run.ts';
import { BATCH_ROWS, type Piece } from './segment-writer.ts';

/** The addon holds each row's line until the file ends, so a file of n times this size gives that of every nth row. */
const FULLY_PLACED_BYTES = 4 << 20;
/** Stands for the size of a pipe. */
const UNKNOWN_SIZE_BYTES = 64 * FULLY_PLACED_BYTES;

/** Some columns of a text file, as utf8 in which a missing cell is empty. */
export async function* textCells(
  part: Part,
  inputs: readonly string[],
  threads: number,
  signal?: AbortSignal,
): AsyncIterable<Piece> {
  const checkpointRows = Math.ceil((part.sizeBytes ?? UNKNOWN_SIZE_BYTES) / FULLY_PLACED_BYTES);
  const splits = part.read({ inputs }).map((split) => ({ ...split, native: { ...split.native, checkpointRows } }));
  const lines = new RowLines();
  const onSplit: RunOptions['onSplit'] = (_, { checkpoints }) => {
    for (let at = 0; 2 * at < checkpoints.length; at++) lines.add(at * checkpointRows, checkpoints[2 * at + 1]);
  };
  const plan = textPlan(inputs);
  const engine = await cpuEngineFor(plan, threads);
  const pipeline = addon().openBatcher(engine, {
    threads,
    skipsBadRows: false,
    cannotSkip: true,
    batchRows: BATCH_ROWS,
  });
  const run = new Run(pipeline, splits, { inputs, threads, tuning: readTuning(false), signal, onSplit });
  try {
    const stream = new BatchStream(run, { ...plan, idType: 'int32', sampleWeightCount: 0 }, { threads });
    let firstRow = 0;
    for (let delivered = await stream.next(); delivered; delivered = await stream.next()) {
      const { batch, kept } = delivered;
      const columns = inputs.map((name, at) => keptText(name, kept[at])[1][0]);
      batch.release();
      yield { columns, file: part.file, firstRow, lines, decimal: splits[0].native.dialect?.decimal };
      firstRow += batch.rows;
    }
  } finally {
    await run.close();
    addon().drop(engine);
  }
}

import { addon } from '../../addon/addon.ts';
import { callNative } from '../../addon/errors.ts';
import { isSimdOff, readTuning } from '../../addon/tuning.ts';
import type { OutputPlan } from '../../addon/types.ts';
import { keptText } from '../../batch/kept.ts';
import type { Part } from '../../formats/part.ts';
import { BatchStream } from '../../loader/batch-stream.ts';
import { Run } from '../../loader/run.ts';
import { BATCH_ROWS, type Piece } from './segment-writer.ts';

/** Some columns of a text file, as utf8 in which a missing cell is empty. */
export async function* textCells(
  part: Part,
  inputs: readonly string[],
  threads: number,
  signal?: AbortSignal,
): AsyncIterable<Piece> {
  const splits = part.read({ inputs });
  const outputs = inputs.map(
    (name, input): OutputPlan => ({ name, role: 'kept', method: 'text', type: 'bytes', inputs: [input] }),
  );
  const cpu = addon().openBackend({ kind: 'cpu', portable: isSimdOff() });
  const engine = callNative(() => addon().compile(outputs, cpu, cpu));
  const pipeline = addon().openBatcher(engine, { threads, skipsBadRows: false, batchRows: BATCH_ROWS });
  const run = new Run(pipeline, splits, { inputs, threads, tuning: readTuning(false), signal });
  try {
    const stream = new BatchStream(run, { outputs, idType: 'int32', sampleWeightCount: 0 }, { threads });
    let firstRow = 0;
    for (let delivered = await stream.next(); delivered; delivered = await stream.next()) {
      const { batch, kept } = delivered;
      const columns = inputs.map((name, at) => keptText(name, kept[at])[1][0]);
      batch.release();
      yield { columns, file: part.file, firstRow, decimal: splits[0].native.dialect?.decimal };
      firstRow += batch.rows;
    }
  } finally {
    await run.close();
    addon().drop(engine);
    addon().drop(cpu);
  }
}

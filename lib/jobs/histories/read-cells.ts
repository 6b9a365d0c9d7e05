import { addon } from '../../addon/addon.ts';
import type { EventCells } from '../../addon/histories.ts';
import { readTuning } from '../../addon/tuning.ts';
import type { Output } from '../../plan/outputs.ts';
import type { Part, Wanted } from '../../sources/part.ts';
import { totalBytesOf } from '../../sources/source.ts';
import { BatchStream } from '../pipeline/batch-stream.ts';
import { cpuEngineFor } from '../pipeline/cpu-engine.ts';
import { Run } from '../pipeline/run.ts';
import type { HistorySettings } from './options.ts';

export type RowCounts = Pick<Run, 'rows' | 'badRows' | 'filteredRows'>;

export interface CellPlan {
  outputs: Output[];
  inputs: string[];
  wanted: Wanted;
}

/** Few, as events may be wide and several batches are in memory. */
const BATCH_ROWS = 2048;

export function cellOutput(name: string): Output {
  return { name, role: 'kept', type: 'bytes', columns: [name], encoder: { op: 'keepText' } };
}

/** Gives `use` the bytes of each output, a batch at a time and in order. They last until it settles. */
export async function readCells(
  parts: readonly Part[],
  { outputs, inputs, wanted }: CellPlan,
  options: Pick<HistorySettings, 'threads' | 'signal' | 'onProgress'> & { onBadRow?: string },
  use: (columns: EventCells[]) => Promise<void>,
): Promise<RowCounts> {
  const { threads, signal, onProgress, onBadRow } = options;
  const splits = parts.flatMap((part) => part.read(wanted));
  const engine = await cpuEngineFor({ outputs, inputs }, threads);
  const sink = { threads, batchRows: BATCH_ROWS, skipsBadRows: onBadRow === 'skip' };
  const feeding = { inputs, threads, tuning: readTuning(false), signal, onProgress, totalBytes: totalBytesOf(parts) };
  const run = new Run(addon().openBatchSink(engine, sink), splits, feeding);
  const stream = new BatchStream(run, { outputs, idType: 'int64', sampleWeightCount: 0 }, { threads });
  try {
    for (let next = await stream.next(); next !== undefined; next = await stream.next())
      await use(next.kept).finally(next.batch.release);
    run.report(true);
    return { rows: run.rows, badRows: run.badRows, filteredRows: run.filteredRows };
  } finally {
    await run.close();
    await stream.discard();
    addon().drop(engine);
  }
}

import { availableParallelism } from 'node:os';
import { addon } from '../addon/addon.ts';
import { callNative } from '../addon/errors.ts';
import { readTuning } from '../addon/tuning.ts';
import type { Handle, Tally, TallyRequest } from '../addon/types.ts';
import { warn } from '../error.ts';
import { hasColumn } from '../formats/columns.ts';
import type { Part } from '../formats/part.ts';
import { RowIndex } from '../loader/row-index.ts';
import { Run } from '../loader/run.ts';
import { totalBytesOf } from '../loader/source.ts';
import type { Model } from './model.ts';
import type { FitSettings } from './options.ts';
import { makePlan } from './plan.ts';

export interface Counted {
  rows: number;
  badRows: number;
  tallies: Tally[];
  /** The counts of the keys. The caller drops it. */
  fit: Handle<'fit'>;
}

export interface Requests {
  vocabularies: number;
  features: TallyRequest[];
}

/** One pass over the parts with a model whose fitted numbers and vocabularies are still absent. */
export async function tallyParts(
  draft: Model,
  parts: Part[],
  requests: Requests,
  settings: FitSettings,
): Promise<Counted> {
  const { labelColumns } = makePlan(draft, {}).purpose;
  // Labels are checked where they exist, so that a fit skips the rows that training will.
  const present = labelColumns.filter((name) =>
    parts.every(({ columns }) => columns === undefined || hasColumn(name, columns)),
  );
  const { outputs, inputs } = makePlan(draft, { labelColumns: present });
  const index = new RowIndex(settings.index);
  const splits = parts.flatMap((part) => index.watch(part, part.read({ inputs })));

  const { threads = availableParallelism(), onBadRow, signal, onProgress } = settings;
  const tuning = readTuning(false);
  const cpu = addon().openBackend({ kind: 'cpu', portable: tuning.portable });
  await addon().loadTables(
    cpu,
    [...draft.vocabularies.values()].map(({ handle }) => handle),
    threads,
  );
  const engine = callNative(() => addon().compile(outputs, cpu, cpu));
  const options = { ...requests, threads, skipsBadRows: onBadRow === 'skip', portable: tuning.portable };
  const { pipeline, fit, tallies } = addon().openFitter(engine, options);
  for (const handle of [engine, cpu]) addon().drop(handle);

  const run = new Run(pipeline, splits, {
    inputs,
    threads,
    tuning,
    signal,
    onProgress,
    totalBytes: totalBytesOf(parts),
    onSplit: (split, summary) => index.record(split, summary),
  });
  try {
    const finished = (await run.settle(tallies)) as Tally[];
    run.report(true);
    await index.save();
    if (run.badRows > 0) warn(`the fit skipped ${run.badRows} bad ${run.badRows === 1 ? 'row' : 'rows'}.`);
    return { rows: run.rows, badRows: run.badRows, tallies: finished, fit };
  } catch (error) {
    addon().drop(fit);
    throw error;
  } finally {
    await run.close();
  }
}

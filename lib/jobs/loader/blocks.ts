import { isDeepStrictEqual } from 'node:util';
import { addon } from '../../addon/addon.ts';
import { readTuning } from '../../addon/tuning.ts';
import { SerrateError } from '../../core/error.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import type { Block, Part, TextCount } from '../../sources/part.ts';
import { Run } from '../pipeline/run.ts';
import { RowIndex } from './row-index.ts';

export interface RowCountOptions {
  index?: string | false;
  threads: number;
  signal?: AbortSignal;
}

/** Reads text files for their rows alone. A bad row counts like any other, and is reported when it is encoded. */
async function count(parts: Part[], index: RowIndex, { threads, signal }: RowCountOptions): Promise<void> {
  const splits = parts.flatMap((part) => index.watch(part, part.read({ inputs: [] })));
  const tuning = readTuning(false);
  const cpu = addon().openBackend({ kind: 'cpu' });
  const options = { threads, skipsBadRows: true, portable: tuning.portable, vocabularies: 0, tallies: [] };
  const { pipeline, tallies } = addon().openFitSink(
    addon().compile({ inputCount: 0, nodes: [], outputs: [] }, cpu, cpu),
    options,
  );
  const onSplit = index.record.bind(index);
  const run = new Run(pipeline, splits, { inputs: [], threads, tuning, signal, onSplit });
  try {
    await run.settle(tallies);
  } finally {
    await run.close();
    await index.save();
  }
}

/** The counts that were taken on trust from an index. */
const trusted = new WeakMap<Part, TextCount>();

/** The blocks of all the parts, in order. Text that the index does not know is counted first. */
export async function blocksOf(parts: readonly Part[], counting: RowCountOptions): Promise<Block[]> {
  const index = new RowIndex(counting.index);
  const texts = parts.filter((part) => part.counting);
  const found = await mapFewAtOnce(texts, (part) => index.find(part));
  for (const [at, known] of found.entries()) if (known !== undefined) trusted.set(texts[at], known);
  const uncounted = texts.filter((_, at) => found[at] === undefined);
  if (uncounted.length > 0) await count(uncounted, index, counting);

  const blocks: Block[][] = [];
  for (const part of parts) {
    blocks.push(
      part.counting ? part.counting.blocksOf((await index.find(part)) as TextCount) : ((await part.blocks?.()) ?? []),
    );
  }
  return blocks.flat();
}

/**
 * A change can slip between a fingerprint's samples, and then looks like bad data. So a failure has the files that it
 * may concern counted again, which mends the index. This throws the truer error.
 */
export async function blameStaleCount(
  error: unknown,
  parts: readonly Part[],
  counting: RowCountOptions,
): Promise<never> {
  if (!(error instanceof SerrateError) || !['BAD_DATA', 'INCOMPATIBLE'].includes(error.code)) throw error;
  const suspects = parts.filter((part) => trusted.has(part) && (error.file ?? part.file) === part.file);
  if (suspects.length === 0) throw error;
  const index = new RowIndex(counting.index);
  await count(suspects, index, counting).catch(() => Promise.reject(error));
  for (const part of suspects) {
    const [was, is] = [trusted.get(part), await index.find(part)];
    if (was?.rows === is?.rows && isDeepStrictEqual(was?.checkpoints, is?.checkpoints)) continue;
    const message =
      'the file has changed since its rows were counted, though its size and time have not. ' +
      'It has now been counted again, so start the pass afresh.';
    throw new SerrateError('INCOMPATIBLE', message, { file: part.file }, { cause: error });
  }
  throw error;
}

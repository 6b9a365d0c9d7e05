import { addon } from '../addon/addon.ts';
import { readTuning } from '../addon/tuning.ts';
import type { Block, Part, TextCount } from '../formats/part.ts';
import { RowIndex } from './row-index.ts';
import { Run } from './run.ts';

export interface Counting {
  index?: string | false;
  threads: number;
  signal?: AbortSignal;
}

/** Reads text files for their rows alone. A bad row counts like any other, and is reported when it is encoded. */
async function count(parts: Part[], index: RowIndex, { threads, signal }: Counting): Promise<void> {
  const splits = parts.flatMap((part) => index.watch(part, part.read({ inputs: [] })));
  const tuning = readTuning(false);
  const cpu = addon().openBackend({ kind: 'cpu' });
  const options = { threads, skipsBadRows: true, portable: tuning.portable, vocabularies: 0, features: [] };
  const { pipeline, tallies } = addon().openFitter(addon().compile([], cpu, cpu), options);
  const onSplit = index.record.bind(index);
  const run = new Run(pipeline, splits, { inputs: [], threads, tuning, signal, onSplit });
  try {
    await run.settle(tallies);
  } finally {
    await run.close();
    await index.save();
  }
}

/** The blocks of all the parts, in order. Text that the index does not know is counted first. */
export async function blocksOf(parts: readonly Part[], counting: Counting): Promise<Block[]> {
  const index = new RowIndex(counting.index);
  const uncounted: Part[] = [];
  for (const part of parts) if (part.counting && (await index.find(part)) === undefined) uncounted.push(part);
  if (uncounted.length > 0) await count(uncounted, index, counting);

  const blocks: Block[][] = [];
  for (const part of parts) {
    blocks.push(
      part.counting ? part.counting.blocksOf((await index.find(part)) as TextCount) : ((await part.blocks?.()) ?? []),
    );
  }
  return blocks.flat();
}

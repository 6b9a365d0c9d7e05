import type { Case } from '../case.ts';
import { readArrowParts as load } from '../criteo/arrow-parts.ts';
import { encodingTrial } from '../criteo/encoding-trial.ts';
import { type Layout, type SequenceWorkload, sequenceWorkload } from '../sequences/workload.ts';
import { timesFastestPeer } from '../target.ts';

function sequenceCase(name: string, layout: Layout, columns: string): Case<SequenceWorkload> {
  return {
    name,
    summary: `20 sequences of 50 ids a row, from Arrow ${columns} in memory to batches`,
    prepare: (settings) => sequenceWorkload(layout, settings),
    entrants: [
      { name: 'serrate', setUp: (workload, settings) => encodingTrial(workload, settings, { release: true, load }) },
      { name: 'pyarrow', peer: true, python: 'sequences_pyarrow:encode_sequences' },
    ],
    targets: [timesFastestPeer('serrate', { required: 3 })],
  };
}

export const sequencesCase = sequenceCase('sequences', 'text', 'utf8 joined by ";"');
export const sequenceListsCase = sequenceCase('sequence-lists', 'lists', 'list<int64>');

import type { Case } from '../case.ts';
import { encodingTrial } from '../criteo/encoding-trial.ts';
import { readArrowParts as load } from '../data/arrow-parts.ts';
import type { FittedInputs } from '../data/input.ts';
import { timesFastestPeer } from '../target.ts';
import { type Layout, sequenceWorkload } from './workload.ts';

export function sequenceCase(name: string, layout: Layout, columns: string): Case<FittedInputs> {
  return {
    name,
    summary: `20 sequences of 50 ids a row, from Arrow ${columns} in memory to batches`,
    prepare: (settings) => sequenceWorkload(layout, settings),
    entrants: [
      { name: 'serrate', setUp: (workload, settings) => encodingTrial(workload, settings, { load }) },
      { name: 'pyarrow', peer: true, python: 'sequences_pyarrow:encode_sequences' },
    ],
    targets: [timesFastestPeer('serrate', { required: 3 })],
  };
}

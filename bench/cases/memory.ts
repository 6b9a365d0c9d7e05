import type { Case, Trial } from '../case.ts';
import { encodingTrial } from '../criteo/encoding-trial.ts';
import { type EncodingWorkload, encodingWorkload, textInput } from '../criteo/workload.ts';
import type { Input } from '../data/input.ts';
import type { Settings } from '../settings.ts';
import { atMostTimes } from '../target.ts';

export const memoryCase: Case<EncodingWorkload & { tenth: Input }> = {
  name: 'memory',
  summary: 'text to batches at two sizes, with the same encoder',
  prepare: async (settings) => ({
    ...(await encodingWorkload(textInput, settings)),
    tenth: await textInput(Math.ceil(settings.rows / 10), settings),
  }),
  entrants: [
    { name: 'a tenth of the rows', setUp: (workload, settings) => trialOn(workload.tenth, workload, settings) },
    { name: 'all the rows', setUp: (workload, settings) => trialOn(workload.input, workload, settings) },
  ],
  targets: [atMostTimes('all the rows', 'peakBytes', 'a tenth of the rows', 1.1)],
};

/** The two sizes give different outputs, so there is no digest to compare. */
async function trialOn(input: Input, workload: EncodingWorkload, settings: Settings): Promise<Trial> {
  return { ...(await encodingTrial({ ...workload, input }, settings)), digest: undefined };
}

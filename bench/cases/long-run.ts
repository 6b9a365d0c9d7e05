import { loadEncoder } from 'serrate';
import type { Case, NodeEntrant, Trial } from '../case.ts';
import { encodingWorkload, textInput } from '../criteo/workload.ts';
import type { FittedInputs } from '../data/input.ts';
import { drainRows } from '../harness/drain.ts';
import { type Settings, scaled } from '../settings.ts';
import { boundOn } from '../target.ts';

const BATCHES = 100_000;
/** Small enough for a run of seconds. What leaks with each batch shows at any size. */
const BATCH_SIZE = 256;
/** Reading the resident size costs about as much as a small batch. */
const BATCHES_A_SAMPLE = 16;
/** The run is cut into this many stretches. Memory rises and falls between collections, so each counts by its peak. */
const STRETCHES = 5;
const GROWTH = 'last peak over the first';

/** One loader reads the file over and over. */
async function longTrial(workload: FittedInputs, settings: Settings, release: boolean): Promise<Trial> {
  const { input, warmUp } = workload;
  const encoder = await loadEncoder(workload.encoder, { device: settings.device, threads: settings.threads });
  const passes = Math.ceil((scaled(BATCHES, settings) * BATCH_SIZE) / input.rows);
  const open = (paths: string[]) => encoder.batches(paths, { batchSize: BATCH_SIZE });
  const samplesBytes: number[] = [];
  let batches = 0;
  function onBatch(): void {
    if (batches++ % BATCHES_A_SAMPLE === 0) samplesBytes.push(process.memoryUsage.rss());
  }

  return {
    rows: passes * input.rows,
    bytes: passes * input.bytes,
    warmUp: () => drainRows(open([warmUp.path]), { release }),
    run: () => drainRows(open(Array(passes).fill(input.path)), { release, onBatch }),
    device: () => encoder.device,
    async finish() {
      const length = Math.ceil(samplesBytes.length / STRETCHES);
      const [first, last] = [samplesBytes.slice(0, length), samplesBytes.slice(-length)].map(
        (stretch) => Math.max(...stretch) / 2 ** 20,
      );
      return { batches, 'MiB at the first peak': first, 'MiB at the last peak': last, [GROWTH]: last / first };
    },
  };
}

const consumers: NodeEntrant<FittedInputs>[] = [
  { name: 'with release', setUp: (workload, settings) => longTrial(workload, settings, true) },
  { name: 'without release', setUp: (workload, settings) => longTrial(workload, settings, false) },
];

export const longRunCase: Case<FittedInputs> = {
  name: 'long-run',
  summary: `one loader of ${BATCH_SIZE}-row batches: its peak memory in the first and last of ${STRETCHES} stretches`,
  prepare: (settings) => encodingWorkload(textInput, settings),
  entrants: consumers,
  targets: consumers.map(({ name }) =>
    boundOn(
      name,
      { claim: `growth of memory ${name}`, bound: 'at most', required: 1.1 },
      ({ figures }) => figures[GROWTH].median,
    ),
  ),
};

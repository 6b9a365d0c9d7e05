import { join } from 'node:path';
import { type Batch, loadEncoder } from 'serrate';
import type { Case, Trial } from '../case.ts';
import { type EncodingWorkload, encodingWorkload, textInput } from '../criteo/workload.ts';
import type { FittedInputs } from '../data/input.ts';
import type { Digest } from '../harness/digest.ts';
import { drainRows } from '../harness/drain.ts';
import type { Settings } from '../settings.ts';
import { atMostTimes } from '../target.ts';

/** The share of unshuffled speed that shuffled reading must keep. */
const LEAST_SPEED = 0.6;
/** Odd, so that no bit of a row's hash is lost. */
const MIXER = 0x01000193;

/** Sums a hash of each row, which is the same in any order of whole rows. */
async function digestRows(batches: AsyncIterable<Batch>): Promise<Digest> {
  let sum = 0;
  for await (const batch of batches) {
    const { rows, labels, sparse, dense } = batch;
    const hashes = Int32Array.from(labels.label as Int32Array);
    const bits = new Int32Array(dense.values.buffer, dense.values.byteOffset, dense.values.length);
    const mix = (row: number, value: number): void => {
      hashes[row] = Math.imul(hashes[row] ^ (hashes[row] >>> 15) ^ value, MIXER);
    };
    for (let at = 0; at < sparse.values.length; at++) mix(at % rows, Number(sparse.values[at]));
    for (let at = 0; at < bits.length; at++) mix(Math.floor(at / dense.keys.length), bits[at]);
    sum = hashes.reduce((total, hash) => (total + hash) | 0, sum);
    batch.release();
  }
  return { exact: { rows: String(sum) }, close: {} };
}

/** Text to batches that are shuffled in `train` mode, and in file order in `eval`. */
export async function orderedTrial(workload: FittedInputs, settings: Settings, mode: 'train' | 'eval'): Promise<Trial> {
  const { input, warmUp } = workload;
  const encoder = await loadEncoder(workload.encoder, { device: settings.device, threads: settings.threads });
  const open = (path: string) => encoder.batches(path, { mode, index: join(settings.scratch, 'shuffle.index') });

  return {
    rows: input.rows,
    bytes: input.bytes,
    async warmUp() {
      await drainRows(open(warmUp.path));
      // The index is built before the first batch, and kept.
      for await (const _batch of open(input.path)) break;
    },
    run: () => drainRows(open(input.path)),
    device: () => encoder.device,
    digest: () => digestRows(open(input.path)),
  };
}

export const shuffleCase: Case<EncodingWorkload> = {
  name: 'shuffle',
  summary: 'a plain text file to shuffled batches, with its rows already counted, beside the same in file order',
  prepare: (settings) => encodingWorkload(textInput, settings),
  entrants: [
    { name: 'shuffled', setUp: (workload, settings) => orderedTrial(workload, settings, 'train') },
    { name: 'in order', setUp: (workload, settings) => orderedTrial(workload, settings, 'eval') },
  ],
  // Rounded down, so that the report prints a short bound that is no looser.
  targets: [atMostTimes('shuffled', 'seconds', 'in order', Math.floor(100 / LEAST_SPEED) / 100)],
};

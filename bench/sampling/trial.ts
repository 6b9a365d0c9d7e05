import type { Table } from 'apache-arrow';
import { type Batch, type Encoder, type Features, type Loader, loadEncoder } from 'serrate';
import type { Trial } from '../case.ts';
import { readTable } from '../data/tables.ts';
import { ColumnHashes, type Digest } from '../harness/digest.ts';
import { drainRows } from '../harness/drain.ts';
import type { Settings } from '../settings.ts';
import type { SamplingWorkload } from './workload.ts';

/** Decoding every id is slow. `peers/sampling_trial.py` has the same. */
const CHECKED_BATCHES = 2;

/** A sparse feature, with its ids turned back into the keys that they stand for. */
export interface Decoded {
  keys: number[];
  lengths: Int32Array;
}

/** Throws where a batch breaks a rule of its sampler, and gives the whole numbers in it that no draw affects. */
export type Check = (
  batch: Batch,
  decode: (group: Features, name: string) => Decoded,
  workload: SamplingWorkload,
) => Record<string, ArrayLike<number>>;

export function ensure(holds: boolean, rule: string): void {
  if (!holds) throw new Error(`A batch breaks the rule that ${rule}.`);
}

function decoded(encoder: Encoder, { sparse }: Features, name: string): Decoded {
  const at = sparse.keys.indexOf(name);
  const ids = sparse.values.subarray(sparse.offsetPerKey[at], sparse.offsetPerKey[at + 1]);
  const lengths = sparse.lengths.subarray(at * sparse.stride, (at + 1) * sparse.stride);
  return { keys: encoder.decode(name, ids).map(Number), lengths };
}

/** Serrate sampling from an Arrow table in memory, in its order, with an encoder loaded from disk. */
export async function samplingTrial(workload: SamplingWorkload, settings: Settings, check: Check): Promise<Trial> {
  const { input, warmUp, batchSize } = workload;
  const encoder = await loadEncoder(workload.encoder, { device: settings.device, threads: settings.threads });
  const source = await readTable(input.path);
  const batchesOf = (table: Table): Loader =>
    encoder.batches(table, { batchSize, mode: 'train', shuffle: false, seed: settings.seed });
  const drain = (table: Table): Promise<number> => drainRows(batchesOf(table));

  async function digest(): Promise<Digest> {
    const hashes = new ColumnHashes();
    for await (const batch of batchesOf(source.slice(0, CHECKED_BATCHES * batchSize))) {
      const fixed = check(batch, (group, name) => decoded(encoder, group, name), workload);
      for (const [name, values] of Object.entries(fixed)) hashes.add(name, Float64Array.from(values));
    }
    return { exact: hashes.checksums(), close: {} };
  }

  return {
    rows: workload.outputRows,
    bytes: input.bytes,
    warmUp: async () => drain(await readTable(warmUp.path)),
    run: () => drain(source),
    device: () => encoder.device,
    digest,
  };
}

// An encoder and a part of a sharded fit store a key statistic alike: as its sums.
import { Binary, Field, Int64, makeData, type RecordBatch, Schema, Uint64 } from 'apache-arrow';
import type { SumEntries } from '../../addon/key-sums.ts';
import { recordBatchOf } from '../../arrow/record-batch-of.ts';
import type { KeyStatistic } from '../../plan/model.ts';
import type { ResolvedSpec } from '../../spec/schema.ts';
import { completing } from '../../storage/contents.ts';
import { damaged, findInFolder } from '../../storage/manifest.ts';
import type { StagedFolder } from '../../storage/storage.ts';
import { type KeySums, sumsOf } from '../fit/key-sums.ts';
import type { Folder } from '../table/stored-table.ts';
import { BATCH_BYTES, readBatches, writeBatches } from './checksummed-file.ts';
import type { StoredStatistic } from './manifest.ts';

const SCHEMA = new Schema([
  new Field('key', new Binary(), false),
  ...['fold', 'count', 'sum'].map((name) => new Field(name, new Int64(), false)),
  new Field('fraction', new Uint64(), false),
]);

async function* batchesOf(statistic: KeyStatistic): AsyncIterable<RecordBatch> {
  for await (const { offsets, bytes, ids, counts, wholes, fractions } of sumsOf(statistic, BATCH_BYTES)) {
    const { length } = ids;
    const children = [
      makeData({ type: new Binary(), length, nullCount: 0, valueOffsets: offsets, data: bytes }),
      ...[ids, counts, wholes].map((data) => makeData({ type: new Int64(), data, nullCount: 0 })),
      makeData({ type: new Uint64(), data: fractions, nullCount: 0 }),
    ];
    yield recordBatchOf(SCHEMA, children, length);
  }
}

function toEntries({ schema, data: { children, length } }: RecordBatch): SumEntries {
  if (schema.fields.join() !== SCHEMA.fields.join()) throw new Error('it has other columns');
  const [keys, ...numbers] = children;
  const [ids, counts, wholes, fractions] = numbers.map(({ values }) => values.subarray(0, length));
  return { offsets: keys.valueOffsets, bytes: keys.values, ids, counts, wholes, fractions };
}

/** Undefined where there are none. */
export async function writeStatistics(
  statistics: ReadonlyMap<string, KeyStatistic> | undefined,
  folder: StagedFolder,
): Promise<StoredStatistic[] | undefined> {
  const stored: StoredStatistic[] = [];
  for (const [feature, statistic] of statistics ?? []) {
    const file = `statistic-${stored.length}.arrow`;
    const batches = batchesOf(statistic);
    const sha256 = await completing(await folder.createFile(file), (output) => writeBatches(batches, SCHEMA, output));
    stored.push({ feature, file, sha256, sources: statistic.sources });
  }
  return stored.length === 0 ? undefined : stored;
}

/** Adds what a folder holds of each of the spec's statistics. */
export async function addStoredSums(
  sums: KeySums,
  { features }: ResolvedSpec,
  { storage, path, statistics = [] }: Folder & { statistics?: StoredStatistic[] },
  signal?: AbortSignal,
): Promise<void> {
  for (const { name } of features.filter(({ statistic }) => statistic)) {
    const stored = statistics.find(({ feature }) => feature === name);
    if (stored === undefined) throw damaged(path, `it lacks the statistic of "${name}"`);
    sums.addSources(name, stored.sources);
    await readBatches(await findInFolder(storage, path, stored.file), stored.sha256, toEntries, (entries) => {
      signal?.throwIfAborted();
      return sums.add(name, entries);
    });
  }
}

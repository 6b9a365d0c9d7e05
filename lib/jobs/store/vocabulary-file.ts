import { Binary, Field, Int64, makeData, type RecordBatch, Schema } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import type { Handle } from '../../addon/handles.ts';
import type { Entries } from '../../addon/vocabularies.ts';
import { recordBatchOf } from '../../arrow/record-batch-of.ts';
import type { Vocabulary } from '../../plan/model.ts';
import { damaged } from '../../storage/manifest.ts';
import type { StagedFile, StoredFile } from '../../storage/storage.ts';
import { entriesOf } from '../encoder/vocabularies.ts';
import { BATCH_BYTES, readBatches, writeBatches } from './checksummed-file.ts';
import type { StoredVocabulary } from './manifest.ts';

/** A key's offset, id and count. */
const LEAST_ENTRY_BYTES = 20;

const [KEY, ID, COUNT] = [
  new Field('key', new Binary(), false),
  new Field('id', new Int64(), false),
  new Field('count', new Int64(), true),
];
/** Partial counts have no ids yet. */
const SCHEMAS = { vocabulary: new Schema([KEY, ID, COUNT]), counts: new Schema([KEY, COUNT]) };

function toRecordBatch({ offsets, bytes, ids, counts }: Entries, schema: Schema): RecordBatch {
  const { length } = ids;
  const keys = makeData({ type: new Binary(), length, nullCount: 0, valueOffsets: offsets, data: bytes });
  const numbers = schema === SCHEMAS.counts ? [] : [makeData({ type: new Int64(), data: ids, nullCount: 0 })];
  const children = [keys, ...numbers, makeData({ type: new Int64(), data: counts, ...addon().nullsOfCounts(counts) })];
  return recordBatchOf(schema, children, length);
}

/** Where there are no ids, the counts stand in for them. */
function toEntries({ schema, data: { children, length } }: RecordBatch): Entries {
  if (!Object.values(SCHEMAS).some(({ fields }) => fields.join() === schema.fields.join()))
    throw new Error('it has other columns');
  const [keys, ids, counts = ids] = children;
  const known: BigInt64Array = counts.values.subarray(0, length);
  const allCounts = counts.nullCount === 0 ? known : addon().countsWithNulls(known, counts.nullBitmap);
  return { offsets: keys.valueOffsets, bytes: keys.values, ids: ids.values.subarray(0, length), counts: allCounts };
}

export function writeEntries(
  all: AsyncIterable<Entries>,
  file: StagedFile,
  kind: keyof typeof SCHEMAS,
): Promise<string> {
  async function* batches(): AsyncIterable<RecordBatch> {
    for await (const entries of all) yield toRecordBatch(entries, SCHEMAS[kind]);
  }
  return writeBatches(batches(), SCHEMAS[kind], file);
}

export function writeVocabulary(vocabulary: Vocabulary, file: StagedFile, threads: number): Promise<string> {
  return writeEntries(entriesOf(vocabulary, BATCH_BYTES, threads), file, 'vocabulary');
}

export function readEntries(file: StoredFile, sha256: string, use: (entries: Entries) => Promise<void>): Promise<void> {
  return readBatches(file, sha256, toEntries, use);
}

export interface VocabularyReadOptions {
  threads: number;
  /** For a vocabulary that will encode, which then takes less time and memory. */
  buildsTables?: boolean;
}

export async function readVocabulary(
  file: StoredFile,
  { keys, sha256 }: StoredVocabulary,
  { threads, buildsTables }: VocabularyReadOptions,
): Promise<Handle<'vocabulary'>> {
  // A count that the file has no room for is refused below, and gets no memory.
  const fits = keys <= (file.sizeBytes ?? 0) / LEAST_ENTRY_BYTES;
  const handle = addon().newVocabulary(fits && !buildsTables ? keys : 0);
  let found = 0;
  await readEntries(file, sha256, async (entries) => {
    found += entries.ids.length;
    if (found > keys) return;
    await (fits && buildsTables
      ? addon().appendToTable(handle, entries, keys, threads)
      : addon().appendEntries(handle, entries));
  });
  if (found !== keys) throw damaged(file.path, 'this file has another count of keys');
  return handle;
}

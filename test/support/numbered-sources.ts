// Sources whose rows are numbered from 0, in every form that can be sharded, shuffled and resumed.
import { RecordBatchFileWriter, RecordBatchStreamWriter, tableToIPC } from 'apache-arrow';
import fc from 'fast-check';
import * as parquet from 'parquet-wasm/node';
import { tableOf } from './arrow-tables.ts';
import { denseOf } from './batch-columns.ts';
import { textOf } from './delimited-text.ts';
import { gzipMembers } from './gzip-members.ts';
import { jsonLinesOf } from './json-lines.ts';
import { scratchFolder } from './scratch.ts';

const TYPES = { id: 'int32', guard: 'utf8', note: 'utf8' };
/** Of the record batches and row groups in a file. */
const GROUP_ROWS = 7;

export const numberedSpec = {
  features: [
    { name: 'id', kind: 'dense' },
    { name: 'guard', kind: 'dense' },
  ],
};

export const range = (end, begin = 0) => Array.from({ length: Math.max(end - begin, 0) }, (_, at) => begin + at);
export const ascending = (numbers) => numbers.toSorted((a, b) => a - b);
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
/** Every third spans two lines. */
export const noteOf = (id) => (id % 3 === 0 ? `é "${id}",\nmore` : `n${id}`);

const textFile = (rows) => textOf(Object.keys(TYPES), rows);
const tableIn = (rows, size = GROUP_ROWS) =>
  tableOf(TYPES, rows, { cuts: range(Math.ceil(rows.length / size), 1).map((at) => at * size) });
const folderOf = (write) => (parts) =>
  scratchFolder(Object.fromEntries(parts.map((rows, at) => [`part-${String(at).padStart(3, '0')}`, write(rows)])));

function parquetFile(rows) {
  const properties = new parquet.WriterPropertiesBuilder().setMaxRowGroupSize(GROUP_ROWS).build();
  return parquet.writeParquet(parquet.Table.fromIPCStream(tableToIPC(tableIn(rows))), properties);
}

/** Each makes a source of an array of parts, which are arrays of rows. */
export const FORMS = {
  text: folderOf(textFile),
  gzip: folderOf((rows) => gzipMembers(textFile(rows))),
  'UTF-16': folderOf((rows) => Buffer.from(`\uFEFF${textFile(rows)}`, 'utf16le')),
  'JSON Lines': folderOf((rows) => jsonLinesOf(rows, { blanks: [false, false, true] })),
  tables: (parts) => parts.map((rows) => tableIn(rows, Math.ceil(rows.length / 2) || 1)),
  custom: (parts) => ({
    columns: Object.keys(TYPES),
    splits: () => parts.map((rows, at) => ({ id: `part-${at}`, rows: rows.length, at })),
    read: ({ at }) => tableIn(parts[at]).batches,
  }),
  Parquet: folderOf(parquetFile),
  'Arrow files': folderOf((rows) => RecordBatchFileWriter.writeAll(tableIn(rows)).toUint8Array(true)),
  'Arrow streams': folderOf((rows) => RecordBatchStreamWriter.writeAll(tableIn(rows)).toUint8Array(true)),
};

/** Parts of those sizes, in which the rows numbered in `bad` cannot be encoded. */
export function numberedSource(form, sizes, bad = []) {
  const rowOf = (id) => ({ id, guard: bad.includes(id) ? 'word' : '1', note: noteOf(id) });
  return FORMS[form](sizes.map((_, at) => range(sum(sizes.slice(0, at + 1)), sum(sizes.slice(0, at))).map(rowOf)));
}

/**
 * One whole pass: the row numbers of each batch, the `stats`, and the state before each batch and after the last, as it
 * comes back from JSON. Where `note` is kept, it must be that of the row beside it.
 */
export async function passOver(encoder, source, options) {
  const loader = encoder.batches(source, options);
  const [batches, states] = [[], []];
  const save = () => states.push(JSON.parse(JSON.stringify(loader.state())));
  save();
  for await (const batch of loader) {
    const ids = denseOf(batch, 'id');
    const notes = options?.keep && JSON.stringify([...batch.kept.getChild('note')]);
    if (notes && notes !== JSON.stringify(ids.map(noteOf))) throw new Error(`the rows ${ids} kept ${notes}`);
    batches.push(ids);
    save();
  }
  return { batches, ids: batches.flat(), states, stats: loader.stats };
}

/** A pass for each rank. With no `ranks`, one pass with no `shard`. */
export async function passesOver(encoder, source, { ranks, ...options }) {
  const passes = [];
  for (const index of range(ranks ?? 1))
    passes.push(await passOver(encoder, source, { ...options, shard: ranks && { index, count: ranks } }));
  return passes;
}

const MAX_PART_ROWS = 24;

export const partSizes = fc.array(fc.oneof(fc.nat(2), fc.nat(MAX_PART_ROWS)), { minLength: 1, maxLength: 4 });
export const badRowNumbers = fc.oneof(fc.constant([]), fc.uniqueArray(fc.nat(MAX_PART_ROWS), { maxLength: 6 }));

/** The options that may change from one resume to the next. */
export const dealings = fc.record({
  ranks: fc.option(fc.integer({ min: 1, max: 5 }), { nil: undefined }),
  batchSize: fc.integer({ min: 1, max: 9 }),
  dropRemainder: fc.boolean(),
});

/** The options that may not. */
export const orderings = fc.record({
  shuffle: fc.oneof(fc.boolean(), fc.record({ rows: fc.integer({ min: 1, max: 20 }) })),
  seed: fc.nat(),
  epoch: fc.nat(3),
});

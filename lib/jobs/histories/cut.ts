// Turns sorted events into the rows of each output file.
import { Field, List } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import { rethrowing } from '../../addon/errors.ts';
import type { EventCells, HistoryGroup } from '../../addon/histories.ts';
import { dataOf } from '../../arrow/decode.ts';
import { describeType } from '../../arrow/describe.ts';
import { closeParts, FileList, openSource } from '../../sources/source.ts';
import { localStorage } from '../../storage/local.ts';
import type { StagedFile, StoredFile } from '../../storage/storage.ts';
import type { HistorySettings } from './options.ts';
import { ParquetFile } from './parquet-file.ts';
import { cellOutput, readCells } from './read-cells.ts';
import { type StagedEvents, stagedName } from './stage.ts';

/** Small, so that a shuffle's window mixes row groups from many places. */
const GROUP_ROWS = 1 << 14;
const GROUP_BYTES = 4 << 20;
/** A row is in memory in about this many forms on its way to the file. */
const COPIES_OF_ROW = 16;
const MOST_HISTORY_BYTES = 512 << 20;

function fieldsOf({ columns, own, lists }: StagedEvents): Field[] {
  return [
    ...own.map(({ name, place }) => new Field(name, columns[place].type, true)),
    ...lists.map(({ name, place }) => new Field(name, new List(new Field('item', columns[place].type, true)), true)),
  ];
}

async function readSorted(
  path: string,
  { columns }: StagedEvents,
  { threads, signal }: HistorySettings,
  use: (columns: EventCells[]) => Promise<void>,
): Promise<void> {
  const inputs = columns.map((_, place) => stagedName(place));
  const source = new FileList([(await localStorage.find(path)) as StoredFile]) as never;
  const parts = await openSource(source, { input: {}, featureColumns: inputs, labelColumns: [] });
  const plan = { outputs: inputs.map(cellOutput), inputs, wanted: { inputs } };
  await readCells(parts, plan, { threads, signal }, use).finally(() => closeParts(parts));
}

/** Writes and commits the files, and counts their rows. They are in the order test, validate, train. */
export async function cutHistories(
  path: string,
  staged: StagedEvents,
  files: readonly StagedFile[],
  settings: HistorySettings,
): Promise<{ users: number; rows: number[] }> {
  const { threads, memoryLimit, signal } = settings;
  const fields = fieldsOf(staged);
  const writers = files.map((file) => new ParquetFile(file, fields, threads));
  const counts = { users: 0, rows: files.map(() => 0) };
  const cutter = addon().newHistoryCutter({
    ...settings,
    ...staged,
    own: staged.own.map(({ place }) => place),
    lists: staged.lists.map(({ place }) => place),
    groupRows: GROUP_ROWS,
    groupBytes: GROUP_BYTES,
    mostHistoryBytes: Math.min(memoryLimit / COPIES_OF_ROW, MOST_HISTORY_BYTES),
  });

  const write = async ({ split, rows, columns }: HistoryGroup): Promise<void> => {
    const packed = fields.map(({ type }, at) => ({ type: describeType(type), bytes: columns[at], rows }));
    const inputs = fields.map(({ name }) => name);
    const arrays = await addon().unpackRows(packed, threads).catch(rethrowing({ inputs }));
    const data = arrays.map((array, at) => dataOf(fields[at].type, array));
    await writers[split].write(data, { endsGroup: true });
    counts.rows[split] += rows;
  };
  const cut = async (columns: EventCells[]): Promise<void> => {
    let begin = 0;
    do {
      signal?.throwIfAborted();
      const { end, users, groups } = await addon().cutHistories(cutter, columns, begin).catch(rethrowing());
      for (const group of groups) await write(group);
      [begin, counts.users] = [end, users];
    } while (begin < (columns[0]?.sizes.length ?? 0));
  };

  try {
    await readSorted(path, staged, settings, cut);
    await cut([]);
    for (const writer of writers) await writer.commit();
    return counts;
  } catch (error) {
    await Promise.all(writers.map((writer) => writer.abort()));
    throw error;
  } finally {
    addon().drop(cutter);
  }
}

// Reads events by Serrate's own rules into a Parquet file of bytes, so that DuckDB interprets no name, type or value.
import { Binary, Field, makeData, Utf8 } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import type { EventCells, TextTraits } from '../../addon/histories.ts';
import { offsetsOf } from '../../arrow/lists.ts';
import { leafFormat } from '../../arrow/types.ts';
import { KeptSchema } from '../../batch/kept-schema.ts';
import { SerrateError } from '../../core/error.ts';
import { inputsOf, type Term } from '../../ops/term.ts';
import type { Output } from '../../plan/outputs.ts';
import type { OpenOptions, Part } from '../../sources/part.ts';
import { closeParts } from '../../sources/source.ts';
import type { Source } from '../../spec/source.ts';
import { completing } from '../../storage/contents.ts';
import { localStorage } from '../../storage/local.ts';
import { wantedFor } from '../loader/keep.ts';
import { openSourceWhere, parseWhere } from '../where.ts';
import { type CellType, cellTypeOf, decimalOf } from './cell-types.ts';
import { type ChosenColumns, chooseColumns, fieldOf, type OutputColumn } from './columns.ts';
import type { HistorySettings } from './options.ts';
import { ParquetFile } from './parquet-file.ts';
import { type CellPlan, cellOutput, type RowCounts, readCells } from './read-cells.ts';

/** A column of the output, by its place in the staged file. */
export interface Placed {
  name: string;
  place: number;
}

export interface StagedEvents extends RowCounts {
  sizeBytes: number;
  /** The user's key, the time's, and then the cells to carry. */
  columns: CellType[];
  /** The spellings of a missing cell, which have not been applied yet. */
  missing?: readonly string[];
  own: Placed[];
  lists: Placed[];
}

/** The writer holds three row groups, and each thread of DuckDB one. */
const GROUP_BYTES = 4 << 20;
const KEY_COLUMNS = 2;
const SCALAR = { mostLists: 0, takesMaps: false, splitsText: false };

export const stagedName = (place: number): string => `c${place}`;

function openingOf({ by, orderBy, sequences, per, input = {} }: HistorySettings): OpenOptions {
  return {
    input,
    featureColumns: [by, orderBy, ...(sequences ?? [])],
    labelColumns: [],
    columnKinds: [
      { name: by, shape: SCALAR },
      { name: orderBy, shape: SCALAR, numbersApartBy: [] },
    ],
    keep: per === 'event' ? 'all' : (sequences ?? 'all'),
  };
}

function readOutput(name: string, term: Term): Output {
  return { ...cellOutput(name), terms: [term], ifLists: 'needs one value a row, and the column holds several.' };
}

const keyOutput = (input: string, of: 'user' | 'time'): Output =>
  readOutput(input, { op: { op: 'eventKey', of }, inputs: [{ input }] });

function formatOf(name: string, parts: readonly Part[]): string | undefined {
  const field = fieldOf(name, parts);
  return field && leafFormat(field);
}

/** A UUID is carried as its text, which is its key. Parquet output would not mark its bytes as one. */
function planOf(
  { by, orderBy }: HistorySettings,
  { isText, all, own, lists }: ChosenColumns,
  parts: readonly Part[],
): CellPlan {
  const carried = [...new Set([...own, ...lists].map(({ source }) => source))].filter((name) => name !== by);
  const uuids = carried.filter((name) => formatOf(name, parts) === 'uuid');
  const read = [
    keyOutput(by, 'user'),
    keyOutput(orderBy, 'time'),
    ...uuids.map((input) => readOutput(input, { input })),
  ];
  const kept = carried.filter((name) => !uuids.includes(name));
  // JSON's reader refuses a key that it was not asked to keep, lest one be lost.
  const names = isText ? [...new Set([...kept, ...all])] : kept;
  const inputs = [...inputsOf(read.flatMap(({ terms = [] }) => terms)), ...names];
  const keptSchema = isText || names.length === 0 ? undefined : new KeptSchema(names);
  return { outputs: [...read, ...kept.map(cellOutput)], inputs, wanted: wantedFor(inputs, { names, keptSchema }) };
}

/** Keys of text or bytes stay so. Any others become integers if they can. */
function userTypeOf(by: string, traits: TextTraits, parts: readonly Part[]): CellType {
  const format = formatOf(by, parts) ?? '';
  if (/^([zZ]$|vz|w:)/.test(format)) return { kind: 'text', type: new Binary() };
  return /^([uU]$|vu)/.test(format) ? { kind: 'text', type: new Utf8() } : cellTypeOf(by, traits);
}

const bytesData = ({ bytes, sizes }: EventCells) =>
  makeData({ type: new Binary(), length: sizes.length, nullCount: 0, valueOffsets: offsetsOf(sizes), data: bytes });

function noEvents(parts: readonly Part[], { badRows, filteredRows } = { badRows: 0, filteredRows: 0 }): SerrateError {
  const skipped = badRows > 0 ? `, as ${badRows} were skipped as bad` : '';
  const cure = filteredRows > 0 ? `Check where, which left out ${filteredRows}.` : 'Check the source.';
  return new SerrateError('BAD_DATA', `there are no events${skipped}. ${cure}`, { file: parts[0]?.file });
}

async function stageParts(parts: readonly Part[], path: string, settings: HistorySettings): Promise<StagedEvents> {
  const { by, input, threads } = settings;
  const chosen = chooseColumns(settings, parts);
  const plan = planOf(settings, chosen, parts);
  const { keptSchema } = plan.wanted;
  const names = plan.outputs.map(({ name }) => name);
  const firstPacked = names.length - (keptSchema?.names.length ?? 0);
  const missing = chosen.isText ? input?.missing : undefined;
  const traits = names.slice(0, firstPacked).map((): TextTraits => ({}));
  const fields = names.map((_, place) => new Field(stagedName(place), new Binary()));
  let [sizeBytes, groupEnd] = [0, GROUP_BYTES];

  const staged = new ParquetFile(await localStorage.createFile(path, { overwrite: false }), fields, threads);
  const counts = await completing(staged, () =>
    readCells(parts, plan, settings, (columns) => {
      for (const [place, seen] of traits.entries()) traits[place] = addon().surveyText(columns[place], seen, missing);
      for (const { bytes, sizes } of columns) sizeBytes += bytes.length + sizes.byteLength;
      const endsGroup = sizeBytes >= groupEnd;
      if (endsGroup) groupEnd = sizeBytes + GROUP_BYTES;
      return staged.write(columns.map(bytesData), { endsGroup });
    }),
  );
  if (counts.rows === 0) throw noEvents(parts, counts);

  const decimal = decimalOf(parts, input?.decimal);
  const columns = names.map((name, place): CellType => {
    if (place === 0) return userTypeOf(by, traits[0], parts);
    if (place < KEY_COLUMNS) return { kind: 'text', type: new Binary() };
    if (keptSchema && place >= firstPacked) return { kind: 'packed', type: keptSchema.types[place - firstPacked] };
    return cellTypeOf(name, traits[place], decimal);
  });
  // The time's own cells come after its key.
  const places = new Map(names.map((name, place) => [name, place]));
  const placed = ({ name, source }: OutputColumn): Placed => ({ name, place: places.get(source) as number });
  return { ...counts, sizeBytes, columns, missing, own: chosen.own.map(placed), lists: chosen.lists.map(placed) };
}

export async function stageEvents(events: Source, path: string, settings: HistorySettings): Promise<StagedEvents> {
  const where = parseWhere(settings.where);
  const parts = await openSourceWhere(events, openingOf(settings), { where, signal: settings.signal });
  try {
    const filled = parts.filter(({ columns }) => columns !== undefined);
    if (filled.length === 0) throw noEvents(parts);
    return await stageParts(filled, path, settings);
  } finally {
    await closeParts(parts);
  }
}

import { isUtf8 } from 'node:buffer';
import { hasColumn } from '../../arrow/column-names.ts';
import { SerrateError } from '../../core/error.ts';
import { refuseLibsvm } from '../other-formats.ts';
import type { OpenOptions } from '../part.ts';
import { firstRecords, type TextRecord } from './records.ts';

/** In order of preference where they fit equally well. */
const DELIMITERS = ['\t', ',', ';', '::', '|'];
const BYTE_ORDER_MARK = '\xEF\xBB\xBF';

/** What the head of a text file says about the rest. */
export interface TextLayout {
  delimiter: string;
  columns: readonly string[] | undefined;
  /** Where there is a header. */
  headerLine?: number;
  dataByte: number;
  dataLine: number;
  /** How many whole rows the head holds. */
  records: number;
}

/** The head under one delimiter. */
interface ParsedHead {
  delimiter: string;
  records: TextRecord[];
  /** The most common count of cells, and the share of rows that have it. */
  usualCells: number;
  regularity: number;
}

/** A byte string has one character for each byte of the text in UTF-8. */
export const toByteString = (text: string): string => Buffer.from(text).toString('latin1');
export const fromByteString = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
const filledCells = ({ cells }: TextRecord): number => cells.filter((cell) => cell !== '').length;

function parsedHeadOf(delimiter: string, records: TextRecord[]): ParsedHead {
  const counts = new Map<number, number>();
  for (const { cells } of records) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [usualCells, rows] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [0, 0];
  return { delimiter, records, usualCells, regularity: rows / Math.max(records.length, 1) };
}

/** The rows that could be a header: all above them look like titles, with fewer cells filled or a blank line below. */
function headerCandidates({ records }: ParsedHead): TextRecord[] {
  let mostFilled = 0;
  return records.filter((record, at) => {
    const isSetApart = at === 0 || record.line > records[at - 1].endLine;
    const isCandidate =
      filledCells(record) > 0 && (mostFilled < filledCells(record) || (isSetApart && mostFilled === 1 && at < 4));
    mostFilled = Math.max(mostFilled, filledCells(record));
    return isCandidate;
  });
}

/** A spreadsheet pads a title to the width of the table, as in `Report,,`. A row of words below it is then the header. */
function isPaddedTitle(record: TextRecord, candidates: readonly TextRecord[]): boolean {
  const areWords = ({ cells }: TextRecord): boolean =>
    cells.every((cell) => cell === '' || /[a-z\x80-\xff]/i.test(cell));
  return (
    record.cells.at(-1) === '' &&
    candidates.some((other) => filledCells(other) >= 2 * filledCells(record) && areWords(other))
  );
}

function best<T>(items: readonly T[], score: (item: T) => number[]): T {
  const scored = items.map((item) => ({ item, scores: score(item) }));
  const compare = (a: number[], b: number[]): number =>
    a.map((value, at) => b[at] - value).find((gap) => gap !== 0) ?? 0;
  return scored.sort((a, b) => compare(a.scores, b.scores))[0]?.item;
}

/** The row that names the most of `names`; among equals, the one that best fits the rows below. */
function findHeader(
  parsedHeads: ParsedHead[],
  names: readonly string[],
): { parsed: ParsedHead; header: TextRecord } | undefined {
  const candidates = parsedHeads.flatMap((parsed) =>
    headerCandidates(parsed).map((header, _, all) => ({ parsed, header, isTitle: isPaddedTitle(header, all) })),
  );
  return best(candidates, ({ parsed, header, isTitle }) => {
    const cells = header.cells.map(fromByteString);
    const fits = cells.length === parsed.usualCells;
    const named = names.filter((name) => hasColumn(name, cells)).length;
    // Under a delimiter that splits nearly every row, ragged rows still beat one regular column.
    const splits = cells.length > 1 && parsed.usualCells > 1;
    return [named, Number(splits), Number(fits), fits ? parsed.regularity : 0, cells.length, Number(!isTitle)];
  });
}

/** Whether each of these rows has a delimiter after the last of that many cells. */
export function endWithDelimiter(records: readonly TextRecord[], cellCount: number): boolean {
  return records.length > 0 && records.every(({ cells }) => cells.length === cellCount + 1 && cells[cellCount] === '');
}

/** For a file with no header, whose rows may lack exactly the label and weight columns. */
function namelessLayout(
  parsedHeads: ParsedHead[],
  all: readonly string[],
  unlabelled: readonly string[],
): Pick<TextLayout, 'delimiter' | 'columns'> {
  const { delimiter, records } = best(parsedHeads, ({ usualCells, regularity, records }) => [
    Number(usualCells === all.length || usualCells === unlabelled.length || endWithDelimiter(records, all.length)),
    Number(usualCells > 1),
    regularity,
    usualCells,
  ]);
  const lacksLabels = records.length > 0 && records.every(({ cells }) => cells.length === unlabelled.length);
  return { delimiter, columns: lacksLabels ? unlabelled : all };
}

/** Finds the delimiter, the column names and the first data row, from the first bytes of a file in UTF-8. */
export function findLayout(head: Buffer, isWhole: boolean, file: string, opening: OpenOptions): TextLayout {
  const { input, labelColumns } = opening;
  const text = head.toString('latin1');
  const mark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
  refuseLibsvm(text.slice(mark), isWhole, file, input);
  const declaration = /^"?sep=([^\r\n"]+)"?(?:\r\n|\r|\n)/i.exec(text.slice(mark, mark + 32));
  const start = { byte: mark + (declaration?.[0].length ?? 0), line: declaration ? 2 : 1 };
  const read = (delimiter: string): ParsedHead =>
    parsedHeadOf(delimiter, firstRecords(text, start, { ...input, delimiter: toByteString(delimiter) }, isWhole));
  const known = input.delimiter ?? (declaration ? fromByteString(declaration[1]) : undefined);
  const parsedHeads = (known === undefined ? DELIMITERS : [known]).map(read);
  const records = Math.max(...parsedHeads.map((parsed) => parsed.records.length));

  const unlabelled = input.columns?.filter(
    (column) => !hasColumn(column, labelColumns) || hasColumn(column, opening.featureColumns),
  );
  const found = findHeader(parsedHeads, input.columns ?? [...opening.featureColumns, ...labelColumns]);
  const names = found?.header.cells.map(fromByteString) ?? [];
  if (found !== undefined && (unlabelled ?? []).every((column) => hasColumn(column, names))) {
    const { header, parsed } = found;
    if (!header.cells.every((cell) => isUtf8(Buffer.from(cell, 'latin1')))) {
      const message = 'the header is not UTF-8. Set input.encoding, for example to "windows-1252".';
      throw new SerrateError('BAD_DATA', message, { file, line: header.line });
    }
    const place = { headerLine: header.line, dataByte: header.endByte, dataLine: header.endLine };
    return { delimiter: parsed.delimiter, columns: names, ...place, records };
  }

  const place = { dataByte: start.byte, dataLine: start.line, records };
  if (input.columns === undefined || unlabelled === undefined)
    return { delimiter: parsedHeads[0].delimiter, columns: undefined, ...place };
  const { length } = input.columns;
  const other =
    length > 1 &&
    parsedHeads.every(({ usualCells }) => usualCells === 1) &&
    DELIMITERS.map(read).find(({ usualCells }) => usualCells === length);
  if (other) {
    const message = `the cells are not separated by ${JSON.stringify(known)}. Set input.delimiter to ${JSON.stringify(other.delimiter)}.`;
    throw new SerrateError('BAD_DATA', message, { file, line: other.records[0].line });
  }
  return { ...namelessLayout(parsedHeads, input.columns, unlabelled), ...place };
}

// Tells JSON Lines from delimited text, and from the other forms that JSON is saved in.
import { SerrateError } from '../../core/error.ts';
import { takeBytes } from '../../storage/rereadable.ts';
import { isObject, LINE_END, roughRow, STRING } from './lines.ts';

const START_BYTES = 32 << 10;
const LONGEST_LINE_BYTES = 16 << 20;
const COLUMNS_START = /^\{"[^"]*":\{"0":/;
/** pandas' `orient` of "index", "split" and "table". */
const FRAME_START =
  /^\{("0":\{.*?\},"1":\{|"columns":\[.*?\],"(index|data)":\[|"schema":\{"fields":\[.*"pandas_version")/;
const AS_RECORDS = 'to_json(orient="records", lines=True)';
const OBJECT_START = /^\{\s*(\}|"[^\r\n]*?"\s*:)/;
const ARRAY_START = /^\[\s*\{\s*["}]/;

async function startOf(peek: () => AsyncIterable<Uint8Array>, sizeBytes: number): Promise<string> {
  return (await takeBytes(peek(), sizeBytes)).head.toString();
}

/** The length of the array or object that starts the text. Undefined where it is not closed. */
function lengthOfFirstValue(text: string): number | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(new RegExp(`${STRING.source}|[[\\]{}]`, 'g'))) {
    if (token === '[' || token === '{') depth++;
    else if (!token.startsWith('"') && --depth === 0) return index + 1;
  }
  return undefined;
}

/** By content, or else by name. JSON in another form counts, so that it is refused as what it is. */
export async function isJson(peek: () => AsyncIterable<Uint8Array>, file: string): Promise<boolean> {
  const isNamedSo = /\.(jsonl|ndjson)(\.\w+)?$/i.test(file);
  if (isNamedSo || /^\s*[^\s[{]/.test(await startOf(peek, 16))) return isNamedSo;
  const text = (await startOf(peek, START_BYTES)).trimStart();
  if (!OBJECT_START.test(text) && !ARRAY_START.test(text)) return false;
  // Delimited text may have JSON in its first cell.
  const [line] = text.split(LINE_END, 1);
  return /^(\s*,?\s*$|,? *\{)/.test(line.slice(lengthOfFirstValue(line) ?? line.length));
}

function formOf(text: string): [form: string, cure: string] | undefined {
  if (/^\[\s*([{\]]|$)/.test(text)) return ['one JSON array', `jq -c '.[]'`];
  const [line] = text.split(LINE_END, 1);
  if (text.trimEnd() === line && FRAME_START.test(line)) return ['one object that holds a pandas frame', AS_RECORDS];
  const row = roughRow(line);
  if (row === undefined) {
    const isPretty = line.trim() === '{' || roughRow(text.slice(0, lengthOfFirstValue(text) ?? 0)) !== undefined;
    return isPretty ? ['pretty-printed JSON, whose objects run over several lines', 'jq -c .'] : undefined;
  }
  const columns = Object.values(row);
  const isByColumn = columns.length > 1 && columns.every((cells) => isObject(cells) && '0' in cells && '1' in cells);
  if (!isByColumn || text.trimEnd() !== line) return undefined;
  return ['one object of columns, as pandas saves by default', AS_RECORDS];
}

export async function refuseOtherForms(peek: () => AsyncIterable<Uint8Array>, file: string): Promise<void> {
  const start = (await startOf(peek, START_BYTES)).trimStart();
  const mayBeByColumn = COLUMNS_START.test(start) && !LINE_END.test(start);
  const found = formOf(mayBeByColumn ? (await startOf(peek, LONGEST_LINE_BYTES)).trimStart() : start);
  if (found === undefined) return;
  const message = `the file is ${found[0]}, and not JSON Lines. Write one object a line, for example with: ${found[1]}`;
  throw new SerrateError('BAD_DATA', message, { file });
}

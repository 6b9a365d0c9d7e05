import { SerrateError } from '../core/error.ts';
import { fingerprintOf } from '../storage/fingerprint.ts';
import { type Rereadable, rereadable, takeBytes } from '../storage/rereadable.ts';
import type { StoredFile } from '../storage/storage.ts';
import { openIpc } from './ipc/part.ts';
import { isJson } from './jsonl/forms.ts';
import { readJsonHead } from './jsonl/head.ts';
import { refuseBinaryFormats } from './other-formats.ts';
import { openParquet } from './parquet/part.ts';
import type { OpenOptions, Part } from './part.ts';
import { readDelimitedHead } from './text/delimited.ts';
import { type HeadReader, openText } from './text/part.ts';

type Format = NonNullable<OpenOptions['input']['format']>;

/** Covers the signature of every format. */
const SIGNATURE_BYTES = 16;
const TEXT_CONTROLS = Buffer.from('\t\n\r');
const FIRST_PRINTABLE = 32;
/** By the names that messages give the formats. */
export const EXTENSIONS = { Arrow: /\.(arrows?|feather|ipc)$/i, Parquet: /\.(parquet|parq|pq)$/i };

const files = new WeakMap<Part, { file: StoredFile; fingerprint?: Promise<string> }>();

/** Undefined for a part that is no file. */
export function storedFileOf(part: Part): StoredFile | undefined {
  return files.get(part)?.file;
}

/** Gives `wrapper`, which now has the stored file and fingerprint of `part`, if that is a file. */
export function inheritStoredFile(wrapper: Part, part: Part): Part {
  const known = files.get(part);
  if (known !== undefined) files.set(wrapper, known);
  return wrapper;
}

/** Taken once for each opening. Empty for a part that is no local file. */
export async function fingerprintOfPart(part: Part): Promise<string> {
  const known = files.get(part);
  if (known === undefined) return '';
  known.fingerprint ??= fingerprintOf(known.file);
  return known.fingerprint;
}

function formatOf(head: Buffer, path: string): Format {
  const start = head.toString('latin1');
  // A header may spell a signature too, as in "PAR1,PAR2".
  const isBinary = head.some((byte) => byte < FIRST_PRINTABLE && !TEXT_CONTROLS.includes(byte));
  if (isBinary && /^PAR[1E]/.test(start)) return 'parquet';
  if (isBinary && /^(ARROW1|FEA1|\xff{4})/.test(start)) return 'arrow';
  if (EXTENSIONS.Parquet.test(path)) return 'parquet';
  return EXTENSIONS.Arrow.test(path) ? 'arrow' : 'text';
}

/** The two kinds of text are told apart once they are decompressed. */
const readTextHead: HeadReader = async (peek, file, opening) => {
  const format = opening.input.format ?? ((await isJson(peek, file)) ? 'jsonl' : 'text');
  return (format === 'jsonl' ? readJsonHead : readDelimitedHead)(peek, file, opening);
};

function openAs(
  format: Format,
  file: StoredFile,
  bytes: Rereadable,
  head: Buffer,
  opening: OpenOptions,
): Promise<Part> {
  if (format === 'text' || format === 'jsonl') return openText(file, bytes, head, opening, readTextHead);
  if (format === 'arrow') return openIpc(file, bytes, head, opening);
  if (file.sizeBytes !== undefined) return openParquet(file, file.sizeBytes, opening);
  const message =
    'Parquet cannot be read from a pipe, as its index is at its end. Save it to a file, and pass the path.';
  throw new SerrateError('BAD_OPTION', message, { file: file.path });
}

/** Finds a file's format, by `input.format`, or else content, or else name, and reads its head. */
export async function openFile(file: StoredFile, opening: OpenOptions): Promise<Part> {
  const bytes = rereadable(file);
  try {
    const { head } = await takeBytes(bytes.peek(), SIGNATURE_BYTES);
    if (opening.input.format === undefined) refuseBinaryFormats(head.subarray(0, SIGNATURE_BYTES), file.path);
    const part = await openAs(opening.input.format ?? formatOf(head, file.path), file, bytes, head, opening);
    if (file.sizeBytes !== undefined) await bytes.close();
    files.set(part, { file });
    return part;
  } catch (error) {
    await bytes.close();
    throw error;
  }
}

// Formats that people keep click logs in and that Serrate does not read. Taken for text, they would give strange errors.
import { SerrateError } from '../core/error.ts';
import type { InputOptions } from '../spec/input-schema.ts';

/** How each starts, in hex. */
const BINARY_FORMATS: [noun: string, start: RegExp][] = [
  ['an ORC file', /^4f5243(..){0,12}(0[0-8bcef]|1.)/],
  ['an Avro file', /^4f626a01/],
  ['a NumPy file', /^934e554d5059/],
  ['a Python pickle', /^800[2-5]/],
  ['an HDF5 file', /^894844460d0a1a0a/],
  ['an SQLite database', /^53514c69746520666f726d6174203300/],
  ['an Excel workbook', /^d0cf11e0a1b11ae1/],
  ['a RecordIO file', /^0a23d7ce/],
];
/** Those that their start does not tell. */
const NAMED_FORMATS: [noun: string, name: RegExp][] = [
  ['a TFRecord file', /\.tfrecords?(\.gz)?$/i],
  ['an Excel workbook', /\.xls[xmb]$/i],
  ['a NumPy archive', /\.npz$/i],
];

/** Throws for a file that would otherwise be taken for text. */
export function refuseBinaryFormats(head: Buffer, file: string): void {
  const hex = head.toString('hex');
  const isBinary = /^(..)*0[0-8]/.test(hex);
  const [noun] =
    BINARY_FORMATS.find(([, start]) => start.test(hex)) ??
    NAMED_FORMATS.find(([, name]) => isBinary && name.test(file)) ??
    [];
  if (noun === undefined) return;
  const message = `this is ${noun}, which Serrate does not read. Convert it to Parquet or CSV, or read it through a custom source.`;
  throw new SerrateError('BAD_DATA', message, { file });
}

const JUDGED_LINES = 64;
const LABEL = /^[-+]?\d[\d.]*(e[-+]?\d+)?$/i;
/** libsvm's `index:value`, or libffm's `field:index:value`. */
const ENTRY = /^(qid|\d+)(:\d+)?:[-+]?[\d.]+(e[-+]?\d+)?$/i;

/** Throws where the lines of a head are such as `1 3:1 9:0.5`, unless `input` says how to cut them into cells. */
export function refuseLibsvm(text: string, isWhole: boolean, file: string, { columns, delimiter }: InputOptions): void {
  if (columns !== undefined && (columns.length === 1 || (delimiter !== undefined && text.includes(delimiter)))) return;
  const lines = text.split(/[\r\n]+/, JUDGED_LINES + 1);
  const entries: string[] = [];
  for (const line of isWhole ? lines : lines.slice(0, -1)) {
    const [label, ...own] = line.split('#', 1)[0].trim().split(/ +/);
    if (label !== '' && !(LABEL.test(label) && own.every((entry) => ENTRY.test(entry)))) return;
    entries.push(...own.slice(0, 1));
  }
  if (entries.length === 0) return;
  const hasFields = entries[0].split(':').length > 2;
  const more = hasFields
    ? ', and join each field to its index with "_"'
    : entries[0].startsWith('qid')
      ? ', and drop each qid'
      : '';
  const message =
    `this is ${hasFields ? 'libffm' : 'libsvm'} text, whose rows are not cells. Put a tab after each label, ` +
    `as sed 's/ /\\t/' does${more}. Then set input.columns to ["label", "features"], ` +
    'and read "features" as a sparse feature with "separator": " " and "weighted": true.';
  throw new SerrateError('BAD_DATA', message, { file });
}

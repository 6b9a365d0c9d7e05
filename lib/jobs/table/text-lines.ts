import { isUtf8 } from 'node:buffer';
import type { FileStamp } from '../../addon/splits.ts';
import { SerrateError } from '../../core/error.ts';
import type { Split } from '../../sources/part.ts';
import { inflated } from '../../sources/text/bytes.ts';
import { streamStamped } from '../../storage/local.ts';

const LF = 10;
const CR = 13;
const LONGEST_LINE_BYTES = 16 << 20;

/** Lines of a file that are not blank, without their ends. */
export interface Lines {
  bytes: Buffer;
  begins: number[];
  ends: number[];
  /** From 1. */
  numbers: number[];
}

async function* bytesOf({ file = '', native, data }: Split): AsyncIterable<Uint8Array> {
  const raw = data ? (data() as AsyncIterable<Uint8Array>) : streamStamped(native.local as FileStamp, file);
  let skipped = native.skippedBytes ?? 0;
  for await (const piece of native.isGzip ? inflated(raw, file) : raw) {
    if (piece.length > skipped) yield piece.subarray(skipped);
    skipped = Math.max(0, skipped - piece.length);
  }
}

/** The lines below the header of a text file, for a form that gives quotes no meaning. */
export async function* linesOf(split: Split): AsyncIterable<Lines> {
  const { file } = split;
  let line = split.native.firstLine ?? 1;
  let rest: Buffer = Buffer.alloc(0);
  const cut = (bytes: Buffer): Lines => {
    const lines: Lines = { bytes, begins: [], ends: [], numbers: [] };
    let begin = 0;
    // A CR in the last place may be half of a CRLF.
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte > CR || (byte !== LF && (byte !== CR || at + 1 === bytes.length))) continue;
      if (at > begin) {
        lines.begins.push(begin);
        lines.ends.push(at);
        lines.numbers.push(line);
      }
      if (byte === CR && bytes[at + 1] === LF) at++;
      begin = at + 1;
      line++;
    }
    rest = bytes.subarray(begin);
    if (rest.length > LONGEST_LINE_BYTES)
      throw new SerrateError('LIMIT', 'the row is over 16 MiB long. Check that the file is text.', { file, line });
    if (isUtf8(bytes.subarray(0, begin))) return lines;
    const bad = lines.begins.findIndex((first, at) => !isUtf8(bytes.subarray(first, lines.ends[at])));
    const message = 'the text is not UTF-8. Set input.encoding, for example to "windows-1252".';
    throw new SerrateError('BAD_DATA', message, { file, line: lines.numbers[bad] });
  };
  for await (const piece of bytesOf(split)) yield cut(Buffer.concat([rest, piece]));
  yield cut(Buffer.concat([rest, Buffer.of(LF)]));
}

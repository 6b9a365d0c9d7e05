// The file form: a footer holds the schema, and says where each message lies. Damage is a plain Error.
import type { Schema } from 'apache-arrow';
import { readRange } from '../../storage/ranges.ts';
import type { StoredFile } from '../../storage/storage.ts';
import { bodyInFile, type Message } from './body.ts';
import { decodeBatchMessage, decodeFooter, type MessageLocation, MOST_METADATA_BYTES } from './metadata.ts';
import { metadataBytesOf, PREFIX_BYTES } from './stream-form.ts';

export const FILE_MAGIC = 'ARROW1';
/** The footer's length and the magic. */
const TRAILER_BYTES = Uint32Array.BYTES_PER_ELEMENT + FILE_MAGIC.length;
/** Enough to hide a remote store's latency, and few descriptors. */
const HEADS_AT_ONCE = 16;

async function messageAt(
  stored: StoredFile,
  { offset, headBytes }: MessageLocation,
  dataEnd: number,
): Promise<Message> {
  const end = offset + headBytes;
  if (!(offset >= 0 && headBytes > PREFIX_BYTES && headBytes <= MOST_METADATA_BYTES && end <= dataEnd))
    throw new Error('a message lies outside the file');
  const head = await readRange(stored, { begin: offset, end });
  const header = decodeBatchMessage(head.subarray(PREFIX_BYTES, PREFIX_BYTES + metadataBytesOf(head)));
  if (header.bodyBytes > dataEnd - end) throw new Error('a message lies outside the file');
  return { ...header, body: bodyInFile(stored, end) };
}

export async function openFileForm(
  stored: StoredFile,
  sizeBytes: number,
): Promise<{ schema: Schema; messages(): AsyncIterable<Message> }> {
  const end = Math.max(0, sizeBytes - TRAILER_BYTES);
  const trailer = Buffer.from(await readRange(stored, { begin: end, end: sizeBytes }));
  if (end === 0 || !trailer.toString('latin1').endsWith(FILE_MAGIC)) throw new Error('it does not end with a footer');
  const footerBytes = trailer.readUInt32LE(0);
  if (footerBytes > Math.min(end, MOST_METADATA_BYTES)) throw new Error(`its footer claims ${footerBytes} bytes`);
  const begin = end - footerBytes;
  const { schema, entries } = decodeFooter(await readRange(stored, { begin, end }));
  async function* messages(): AsyncIterable<Message> {
    for (let first = 0; first < entries.length; first += HEADS_AT_ONCE) {
      const some = entries.slice(first, first + HEADS_AT_ONCE);
      yield* await Promise.all(some.map((entry) => messageAt(stored, entry, begin)));
    }
  }
  return { schema, messages };
}

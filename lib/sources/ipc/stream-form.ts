// The stream form: a schema, then dictionaries and record batches, then an end marker. Damage is a plain Error.
import type { Schema } from 'apache-arrow';
import type { Message } from './body.ts';
import type { ByteSource } from './byte-source.ts';
import { decodeBatchMessage, decodeSchemaMessage, MOST_METADATA_BYTES } from './metadata.ts';

/** A marker and the length of the metadata. */
export const PREFIX_BYTES = 8;
const MARKER = 0xffffffff;

/** The length of the metadata after this prefix. It is 0 at the end of a stream. */
export function metadataBytesOf(prefix: Uint8Array): number {
  const view = new DataView(prefix.buffer, prefix.byteOffset, prefix.length);
  if (view.getUint32(0, true) !== MARKER) throw new Error('a message does not start with its marker');
  const sizeBytes = view.getUint32(PREFIX_BYTES / 2, true);
  if (sizeBytes > MOST_METADATA_BYTES) throw new Error(`a message claims ${sizeBytes} bytes of metadata`);
  return sizeBytes;
}

/** The format lets a writer leave the end marker out, but only it tells a whole stream from one cut between messages. */
async function takeMetadata(source: ByteSource): Promise<Uint8Array | undefined> {
  if (await source.isAtEnd()) throw new Error('it has no end marker, which a writer adds when it is closed');
  const sizeBytes = metadataBytesOf(await source.take(PREFIX_BYTES));
  return sizeBytes === 0 ? undefined : source.take(sizeBytes);
}

export async function takeSchema(source: ByteSource): Promise<Schema> {
  const metadata = await takeMetadata(source);
  if (metadata === undefined) throw new Error('it has no schema');
  return decodeSchemaMessage(metadata);
}

/** The messages after the schema. */
export async function* takeMessagesToMarker(source: ByteSource): AsyncIterable<Message> {
  for (let metadata = await takeMetadata(source); metadata; metadata = await takeMetadata(source)) {
    const header = decodeBatchMessage(metadata);
    yield { ...header, body: await source.takeBody(header.bodyBytes) };
  }
}

/** The same, where nothing may follow them. */
export async function* takeMessages(source: ByteSource): AsyncIterable<Message> {
  yield* takeMessagesToMarker(source);
  if (!(await source.isAtEnd())) throw new Error('more bytes follow its end marker');
}

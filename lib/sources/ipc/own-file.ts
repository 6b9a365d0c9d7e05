import type { RecordBatch } from 'apache-arrow';
import type { Message } from './body.ts';
import type { ByteSource } from './byte-source.ts';
import { Decoder } from './decoder.ts';
import { takeMessagesToMarker, takeSchema } from './stream-form.ts';

/** A file that IpcWriter wrote is this signature, a whole stream and a footer. */
const SIGNATURE_BYTES = 8;

/** IpcWriter never compresses. Refusing it keeps a damaged file from taking more memory than its size. */
async function* plainMessages(source: ByteSource): AsyncIterable<Message> {
  for await (const message of takeMessagesToMarker(source)) {
    if (message.layout.compression) throw new Error('it is compressed');
    yield message;
  }
}

/** Reads such a file in one pass, checking every size that it states. Damage is thrown as a plain Error. */
export async function* batchesInOwnFile(source: ByteSource, file: string): AsyncIterable<RecordBatch> {
  await source.take(SIGNATURE_BYTES);
  const schema = await takeSchema(source);
  const decoder = new Decoder(schema, file);
  const read = decoder.reader([...schema.fields.keys()]);
  for await (const located of decoder.locate(plainMessages(source))) yield await read(located);
}

// apache-arrow trusts every count and offset in IPC metadata, so here it reads through a buffer that checks them.
import { MessageHeader, type MetadataVersion, Schema } from 'apache-arrow';
import { DictionaryBatch as StoredDictionary } from 'apache-arrow/fb/dictionary-batch';
import { Footer as StoredFooter } from 'apache-arrow/fb/footer';
import { Message as StoredMessage } from 'apache-arrow/fb/message';
import { RecordBatch as StoredBatch } from 'apache-arrow/fb/record-batch';
import { Schema as StoredSchema } from 'apache-arrow/fb/schema';
import { RecordBatch as BatchLayout, DictionaryBatch } from 'apache-arrow/ipc/metadata/message';
import { ByteBuffer, type Encoding } from 'flatbuffers';

/** Far above any real schema or footer: a larger length is damage, and is not allocated. */
export const MOST_METADATA_BYTES = 256 << 20;
/** Sound metadata is read a few times over. Offsets that form a loop would be read for ever. */
const READS_A_BYTE = 64;
const LITTLE_ENDIAN = 0;

class CheckedBuffer extends ByteBuffer {
  #budget = READS_A_BYTE * this.capacity();

  override readUint8(offset: number): number {
    this.#spend(offset, 1);
    return super.readUint8(offset);
  }

  override readUint16(offset: number): number {
    this.#spend(offset, 2);
    return super.readUint16(offset);
  }

  override readInt32(offset: number): number {
    this.#spend(offset, 4);
    return super.readInt32(offset);
  }

  override __vector_len(offset: number): number {
    const length = super.__vector_len(offset);
    this.#spend(this.__vector(offset), length, 0);
    return length;
  }

  override __string(offset: number, encoding?: Encoding): string | Uint8Array {
    this.#spend(this.__vector(offset), this.__vector_len(offset));
    return super.__string(offset, encoding);
  }

  #spend(offset: number, length: number, cost = length): void {
    this.#budget -= cost;
    if (offset < 0 || length < 0 || offset + length > this.capacity() || this.#budget < 0)
      throw new Error('its metadata is malformed');
  }
}

/** What precedes the body of a record batch, or of a dictionary's values. */
export interface BatchHeader {
  layout: BatchLayout;
  version: MetadataVersion;
  bodyBytes: number;
  dictionary?: { id: number; isDelta: boolean };
}

function schemaOf(stored: StoredSchema | null, version: MetadataVersion): Schema {
  if (stored === null) throw new Error('it has no schema');
  if (stored.endianness() !== LITTLE_ENDIAN) throw new Error('it is not little-endian');
  const schema = Schema.decode(stored, new Map(), version);
  if (schema.fields.some(({ name }) => typeof name !== 'string')) throw new Error('a column has no name');
  return schema;
}

export function decodeSchemaMessage(bytes: Uint8Array): Schema {
  const message = StoredMessage.getRootAsMessage(new CheckedBuffer(bytes));
  const isSchema = message.headerType() === MessageHeader.Schema;
  return schemaOf(isSchema ? message.header(new StoredSchema()) : null, message.version());
}

export function decodeBatchMessage(bytes: Uint8Array): BatchHeader {
  const message = StoredMessage.getRootAsMessage(new CheckedBuffer(bytes));
  const common = { version: message.version(), bodyBytes: Number(message.bodyLength()) };
  if (!Number.isSafeInteger(common.bodyBytes) || common.bodyBytes < 0) throw new Error('a message has no valid size');
  if (message.headerType() === MessageHeader.RecordBatch)
    return { ...common, layout: BatchLayout.decode(message.header(new StoredBatch()), common.version) };
  if (message.headerType() !== MessageHeader.DictionaryBatch) throw new Error('a message is no record batch');
  const { data, id, isDelta } = DictionaryBatch.decode(message.header(new StoredDictionary()), common.version);
  return { ...common, layout: data, dictionary: { id, isDelta } };
}

/** Where a message of the file form lies. `headBytes` covers its prefix and metadata. */
export interface MessageLocation {
  offset: number;
  headBytes: number;
}

/** The dictionaries come first among the entries, as each holds for the whole file. */
export function decodeFooter(bytes: Uint8Array): { schema: Schema; entries: MessageLocation[] } {
  const footer = StoredFooter.getRootAsFooter(new CheckedBuffer(bytes));
  const blocks = [
    ...Array.from({ length: footer.dictionariesLength() }, (_, at) => footer.dictionaries(at)),
    ...Array.from({ length: footer.recordBatchesLength() }, (_, at) => footer.recordBatches(at)),
  ];
  const entries = blocks.map((block) => ({ offset: Number(block?.offset()), headBytes: block?.metaDataLength() ?? 0 }));
  return { schema: schemaOf(footer.schema(), footer.version()), entries };
}

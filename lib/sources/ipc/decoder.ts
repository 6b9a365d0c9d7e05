import { DataType, type Field, type RecordBatch, type Schema, Struct, Vector } from 'apache-arrow';
import { recordBatchOf } from '../../arrow/record-batch-of.ts';
import { readRecyclable } from '../arrow/read-buffers.ts';
import type { Message } from './body.ts';
import { checkedRows, readColumns } from './columns.ts';

/** A dictionary as it stood at some point of a file: a message, and for a delta what it adds to. */
interface DictionaryVersion {
  message: Message;
  type: DataType;
  previous: DictionaryVersion | undefined;
  /** The dictionaries that its own values may use. */
  inForce: DictionaryVersions;
  values?: WeakRef<Vector>;
  loading?: Promise<Vector>;
}

/** By dictionary id. */
type DictionaryVersions = ReadonlyMap<number, DictionaryVersion>;

/** A record batch that can be read without those before it. */
export interface LocatedBatch {
  rows: number;
  message: Message;
  inForce: DictionaryVersions;
}

function dictionaryIdsOf(type: DataType): number[] {
  if (DataType.isDictionary(type)) return [type.id];
  return (type.children ?? []).flatMap((child: Field) => dictionaryIdsOf(child.type));
}

/** Turns the messages of one file into record batches. A dictionary is read when a wanted column first needs it. */
export class Decoder {
  readonly #schema: Schema;
  readonly #types: DataType[];
  readonly #file: string;
  /** Keeps the last values used of each dictionary from being collected. */
  readonly #recent = new Map<number, Vector>();

  constructor(schema: Schema, file: string) {
    this.#schema = schema;
    this.#types = schema.fields.map(({ type }) => type);
    this.#file = file;
  }

  /** Checks each message, reads no body, and leaves out record batches with no rows. */
  async *locate(messages: AsyncIterable<Message>): AsyncIterable<LocatedBatch> {
    let inForce: DictionaryVersions = new Map();
    for await (const message of messages) {
      if (message.dictionary === undefined) {
        const rows = checkedRows(this.#types, message);
        if (rows > 0) yield { rows, message, inForce };
        continue;
      }
      const { id, isDelta } = message.dictionary;
      const type = this.#schema.dictionaries.get(id);
      if (type === undefined) throw new Error('a dictionary belongs to no column');
      checkedRows([type], message);
      const inner = dictionaryIdsOf(type);
      const version = {
        message,
        type,
        previous: isDelta ? inForce.get(id) : undefined,
        inForce: new Map([...inForce].filter(([other]) => inner.includes(other))),
      };
      inForce = new Map(inForce).set(id, version);
    }
  }

  /** A function that reads these columns of a record batch. */
  reader(places: readonly number[]): (located: LocatedBatch) => Promise<RecordBatch> {
    const schema = this.#schema.selectAt([...places]);
    const type = new Struct(schema.fields);
    const ids = dictionaryIdsOf(type);
    return async ({ rows, message, inForce }) => {
      const dictionaries = await this.#dictionaries(ids, inForce);
      return readRecyclable(async (allocate) => {
        const own: Message = { ...message, body: (ranges) => message.body(ranges, allocate) };
        const children = await readColumns(own, { types: this.#types, places, dictionaries, file: this.#file });
        return recordBatchOf(schema, children, rows);
      });
    };
  }

  release(): void {
    this.#recent.clear();
  }

  /** One that is absent is left out: a column that is all null needs none. */
  async #dictionaries(ids: readonly number[], inForce: DictionaryVersions): Promise<Map<number, Vector>> {
    const dictionaries = new Map<number, Vector>();
    for (const id of ids) {
      const version = inForce.get(id);
      if (version === undefined) continue;
      const values = await this.#valuesOf(version);
      dictionaries.set(id, values);
      this.#recent.set(id, values);
    }
    return dictionaries;
  }

  async #valuesOf(version: DictionaryVersion): Promise<Vector> {
    const known = version.values?.deref();
    if (known !== undefined) return known;
    version.loading ??= this.#load(version).finally(() => {
      version.loading = undefined;
    });
    return version.loading;
  }

  async #load(version: DictionaryVersion): Promise<Vector> {
    const { message, type, previous, inForce } = version;
    const dictionaries = await this.#dictionaries(dictionaryIdsOf(type), inForce);
    const earlier = previous === undefined ? [] : (await this.#valuesOf(previous)).data;
    const own = await readColumns(message, { types: [type], places: [0], dictionaries, file: this.#file });
    const values = new Vector([...earlier, ...own]);
    version.values = new WeakRef(values);
    return values;
  }
}

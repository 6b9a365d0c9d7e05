import type { RecordBatch, Schema } from 'apache-arrow';
import { asDamage } from '../../arrow/damage.ts';
import { namesOf } from '../../arrow/data.ts';
import { SerrateError } from '../../core/error.ts';
import type { Rereadable } from '../../storage/rereadable.ts';
import type { StoredFile } from '../../storage/storage.ts';
import { recycle } from '../arrow/read-buffers.ts';
import { sampleOf, splitOver } from '../arrow/record-batches.ts';
import { wantedPlaces } from '../arrow/wanted-places.ts';
import type { Block, OpenOptions, Part, Split, Wanted } from '../part.ts';
import type { Message } from './body.ts';
import { flowingSource, seekingSource } from './byte-source.ts';
import { Decoder, type LocatedBatch } from './decoder.ts';
import { FILE_MAGIC, openFileForm } from './file-form.ts';
import { takeMessages, takeSchema } from './stream-form.ts';

const OLD_FEATHER_MAGIC = 'FEA1';

/** What apache-arrow throws for a sound type that it lacks. */
const LACKED_TYPE = /^Unrecognized type: "(ListView|LargeListView|RunEndEncoded)"/;

interface IpcForm {
  schema: Schema;
  /** For a pipe, it can be called only once. */
  messages(): AsyncIterable<Message>;
}

async function openForm(stored: StoredFile, bytes: Rereadable, head: Buffer): Promise<IpcForm> {
  const { sizeBytes, path: file } = stored;
  const start = head.toString('latin1');
  if (start.startsWith(OLD_FEATHER_MAGIC))
    throw new SerrateError('BAD_DATA', 'Feather version 1 is not supported. Write it as version 2.', { file });
  if (start.startsWith(FILE_MAGIC)) {
    if (sizeBytes !== undefined) return openFileForm(stored, sizeBytes);
    const message = "Arrow's file form cannot be read from a pipe. Pass the file's path, or pipe the stream form.";
    throw new SerrateError('BAD_OPTION', message, { file });
  }
  if (sizeBytes === undefined) {
    const source = flowingSource(bytes.read());
    return { schema: await takeSchema(source), messages: () => takeMessages(source) };
  }
  return {
    schema: await takeSchema(seekingSource(stored, sizeBytes)),
    async *messages() {
      const source = seekingSource(stored, sizeBytes);
      await takeSchema(source);
      yield* takeMessages(source);
    },
  };
}

/** Reads the schema of Arrow IPC data, in its file or stream form. Each record batch of a file is a block. */
export async function openIpc(
  stored: StoredFile,
  bytes: Rereadable,
  head: Buffer,
  opening: OpenOptions,
): Promise<Part> {
  const { sizeBytes, path: file } = stored;
  const damaged = (error: unknown): never => {
    const type = LACKED_TYPE.exec((error as Error | undefined)?.message ?? '')?.[1];
    if (type === undefined) throw asDamage(error, 'Arrow', { file });
    const message = `a column has the type ${type}, which is not supported. Cast it, or write the file without it.`;
    throw new SerrateError('BAD_DATA', message, { file }, { cause: error });
  };
  const { schema, messages } = await openForm(stored, bytes, head).catch(damaged);
  const decoder = new Decoder(schema, file);
  type Reader = ReturnType<Decoder['reader']>;

  async function* batchesIn(
    all: AsyncIterable<LocatedBatch> | LocatedBatch[],
    read: Reader,
  ): AsyncIterable<RecordBatch> {
    try {
      for await (const located of all) yield await read(located);
    } catch (error) {
      damaged(error);
    }
  }

  const readers = new WeakMap<Wanted, Reader>();
  function readerOf(wanted: Wanted): Reader {
    const reader = readers.get(wanted) ?? decoder.reader(wantedPlaces(schema, wanted, opening, file));
    readers.set(wanted, reader);
    return reader;
  }

  async function findBlocks(): Promise<Block[]> {
    const blocks: Block[] = [];
    let totalRows = 0;
    for await (const located of decoder.locate(messages())) {
      const place = { file, rows: located.rows, firstRow: totalRows, storedBytes: located.message.bodyBytes };
      const split = (wanted: Wanted): Split => {
        const read = readerOf(wanted);
        return splitOver({ ...place, batches: () => batchesIn([located], read), free: recycle }, wanted, opening);
      };
      blocks.push({ rows: located.rows, split });
      totalRows += located.rows;
    }
    return blocks;
  }

  const names = namesOf(schema);
  return {
    file,
    sizeBytes,
    columns: names,
    schema,
    ...(sizeBytes !== undefined && {
      identity: JSON.stringify([sizeBytes, stored.version]),
      blocks: () => findBlocks().catch(damaged),
    }),
    read(wanted) {
      const read = readerOf(wanted);
      const batches = () => batchesIn(decoder.locate(messages()), read);
      return [splitOver({ file, storedBytes: sizeBytes, batches, free: recycle }, wanted, opening)];
    },
    sample: (rows) => sampleOf(batchesIn(decoder.locate(messages()), decoder.reader([...names.keys()])), rows),
    async close() {
      decoder.release();
      await bytes.close();
    },
  };
}

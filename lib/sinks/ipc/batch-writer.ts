import { Binary, type Data, Field, makeData, Schema } from 'apache-arrow';
import { IpcWriter, type StandIns, streamPieces } from '../../arrow/ipc-writer.ts';
import { listsOf, type Numbers, numbersData } from '../../arrow/lists.ts';
import { recordBatchOf } from '../../arrow/record-batch-of.ts';
import type { Batch, Features } from '../../batch/types.ts';
import { sizeOfPieces } from '../../storage/pieces.ts';
import { recordBatchesOf } from '../column.ts';
import type { FormatWriter, KeptTable, Store, WholeBatch } from '../format-writer.ts';

/** Raise it for any change that an older reader would misread. docs/writing.md gives the layout. */
const VERSION = 1;
const METADATA_KEY = 'serrate.batches';
const INDEX_FIELDS = ['hardNegativeIndices', 'accidentalHits', 'targetsPerRow', 'relations', 'negativeEdges'] as const;

type Named = [name: string, data: Data];

function typeOf(values: Numbers): string {
  return values instanceof Float32Array ? 'float32' : values instanceof Int32Array ? 'int32' : 'int64';
}

function groupLayout({ dense, sparse, sequences }: Features): Record<string, unknown> {
  return {
    dense: { keys: dense.keys, lengthPerKey: dense.lengthPerKey },
    sparse: { keys: sparse.keys, type: typeOf(sparse.values) },
    sequences: Object.entries(sequences).map(([name, sequence]) =>
      sequence.kind === 'dense' ? { name, kind: 'dense', width: sequence.width } : { name, kind: 'sparse' },
    ),
  };
}

/** What all batches of a file share. */
export function layoutOf(batch: Batch): Record<string, unknown> {
  const typesOf = (arrays: Record<string, Numbers>): object[] =>
    Object.entries(arrays).map(([name, values]) => ({ name, type: typeOf(values) }));
  return {
    ...groupLayout(batch),
    labels: typesOf(batch.labels),
    sampleWeights: typesOf(batch.sampleWeights),
    items: batch.items === undefined ? null : groupLayout(batch.items),
  };
}

function arrayCell(name: string, values: Numbers): Named {
  return [name, listsOf(numbersData(values), [values.length])];
}

function optionalCell(name: string, values: Numbers | undefined, none: Numbers): Named {
  const [, data] = arrayCell(name, values ?? none);
  const { type, valueOffsets, children } = data;
  const nullCell = { type, valueOffsets, child: children[0], length: 1, nullCount: 1, nullBitmap: new Uint8Array(1) };
  return [name, values === undefined ? makeData(nullCell) : data];
}

function groupCells({ rows, dense, sparse, sequences }: Features): Named[] {
  return [
    ['rows', numbersData(Int32Array.of(rows))],
    arrayCell('dense.values', dense.values),
    ['sparse.stride', numbersData(Int32Array.of(sparse.stride))],
    arrayCell('sparse.values', sparse.values),
    arrayCell('sparse.lengths', sparse.lengths),
    arrayCell('sparse.lengthPerKey', Int32Array.from(sparse.lengthPerKey)),
    optionalCell('sparse.weights', sparse.weights, new Float32Array()),
    ...Object.entries(sequences).flatMap(([name, sequence]) => [
      arrayCell(`sequences.${name}.steps`, sequence.steps),
      sequence.kind === 'dense'
        ? arrayCell(`sequences.${name}.values`, sequence.values)
        : optionalCell(`sequences.${name}.stepLengths`, sequence.stepLengths, new Int32Array()),
    ]),
  ];
}

function cellsOf(batch: Batch): Named[] {
  const { labels, sampleWeights, items } = batch;
  return [
    ...groupCells(batch),
    ...Object.entries(labels).map(([name, values]) => arrayCell(`labels.${name}`, values)),
    ...Object.entries(sampleWeights).map(([name, values]) => arrayCell(`sampleWeights.${name}`, values)),
    ...(items === undefined ? [] : groupCells(items)).map(([name, data]): Named => [`items.${name}`, data]),
    optionalCell('itemProbabilities', batch.itemProbabilities, new Float32Array()),
    ...INDEX_FIELDS.map((name) => optionalCell(name, batch[name], new Int32Array())),
  ];
}

/** Its bytes are never read: they stand in for the pieces of an IPC stream, which borrow the kept columns. */
function keptCell({ schema, columns }: KeptTable, standIns: StandIns): Named {
  const pieces = streamPieces(schema, recordBatchesOf(schema, columns));
  const data = Buffer.allocUnsafeSlow(sizeOfPieces(pieces));
  standIns.set(data.buffer, pieces);
  return ['kept', makeData({ type: new Binary(), length: 1, valueOffsets: Int32Array.of(0, data.length), data })];
}

/** Each batch becomes a record batch of one row, whose cells are the batch's arrays: a reader can use them in place. */
export class ArrowBatchWriter implements FormatWriter<WholeBatch> {
  readonly #form: 'file' | 'stream';
  readonly #store: Store;
  #open: { schema: Schema; writer: IpcWriter } | undefined;

  constructor(form: 'file' | 'stream', store: Store) {
    this.#form = form;
    this.#store = store;
  }

  async write({ batch, kept }: WholeBatch): Promise<void> {
    const standIns: StandIns = new Map();
    const cells = [...cellsOf(batch), ...(kept === undefined ? [] : [keptCell(kept, standIns)])];
    this.#open ??= this.#start(cells, layoutOf(batch));
    const { schema, writer } = this.#open;
    const children = cells.map(([, data]) => data);
    await writer.write(recordBatchOf(schema, children, 1), standIns);
  }

  finish(): Promise<void> {
    return (this.#open ?? this.#start([], {})).writer.finish();
  }

  #start(cells: Named[], layout: object): { schema: Schema; writer: IpcWriter } {
    const fields = cells.map(([name, { type }]) => new Field(name, type, true));
    const schema = new Schema(fields, new Map([[METADATA_KEY, JSON.stringify({ version: VERSION, ...layout })]]));
    return { schema, writer: new IpcWriter(this.#form, schema, this.#store) };
  }
}

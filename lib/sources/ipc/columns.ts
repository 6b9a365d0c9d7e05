// Reads some columns of a message, and no buffer of the others. Damage is thrown as a plain Error.
import { type Data, DataType, MetadataVersion, UnionMode, type Vector } from 'apache-arrow';
import { CompressedVectorLoader } from 'apache-arrow/visitor/vectorloader';
import { TYPE } from '../../arrow/types.ts';
import type { Message } from './body.ts';
import { decompressed } from './compression.ts';

/** Offsets and batches count rows in int32. */
const MOST_ROWS = 2 ** 31 - 1;
/** Validity, then values or offsets. */
const USUAL_BUFFERS = 2;
const OTHER_BUFFER_COUNTS: Record<number, number> = {
  [TYPE.null]: 0,
  [TYPE.struct]: 1,
  [TYPE.fixedSizeList]: 1,
  [TYPE.binary]: 3,
  [TYPE.utf8]: 3,
  [TYPE.largeBinary]: 3,
  [TYPE.largeUtf8]: 3,
};

/** A place in each of the three lists of a message's layout. */
interface Position {
  nodes: number;
  buffers: number;
  views: number;
}

function passOver(type: DataType, position: Position, message: Message): void {
  const { layout, version } = message;
  position.nodes++;
  if (DataType.isUnion(type))
    position.buffers += (type.mode === UnionMode.Dense ? 2 : 1) + (version < MetadataVersion.V5 ? 1 : 0);
  else position.buffers += OTHER_BUFFER_COUNTS[type.typeId] ?? USUAL_BUFFERS;
  if (type.typeId === TYPE.utf8View || type.typeId === TYPE.binaryView)
    position.buffers += Math.max(layout.variadicBufferCounts[position.views++] ?? 0, 0);
  if (type.typeId !== TYPE.dictionary) for (const child of type.children ?? []) passOver(child.type, position, message);
}

/** Where each column starts, and where the last ends. */
function positionsOf(types: readonly DataType[], message: Message): Position[] {
  const position = { nodes: 0, buffers: 0, views: 0 };
  const positions = [{ ...position }];
  for (const type of types) {
    passOver(type, position, message);
    positions.push({ ...position });
  }
  const { nodes, buffers } = message.layout;
  if (position.nodes !== nodes.length || position.buffers !== buffers.length)
    throw new Error('a record batch does not match the schema');
  return positions;
}

/** Throws unless every column has the message's count of rows, which is returned. */
export function checkedRows(types: readonly DataType[], message: Message): number {
  const { length, nodes, buffers } = message.layout;
  const starts = positionsOf(types, message).slice(0, -1);
  if (length < 0 || starts.some((start) => nodes[start.nodes].length !== length))
    throw new Error('a record batch and its columns differ in length');
  if (nodes.some((node) => node.length > MOST_ROWS || node.nullCount < 0 || node.nullCount > node.length))
    throw new Error('a column claims an impossible count of values');
  if (buffers.some(({ offset, length }) => offset < 0 || length < 0 || offset + length > message.bodyBytes))
    throw new Error('a buffer lies outside its record batch');
  return length;
}

export interface WantedColumns {
  /** Of every column of the message, which `checkedRows` has passed. */
  types: readonly DataType[];
  places: readonly number[];
  dictionaries: Map<number, Vector>;
  file: string;
}

export async function readColumns(message: Message, wanted: WantedColumns): Promise<Data[]> {
  const { types, places, dictionaries, file } = wanted;
  const { layout, version } = message;
  const positions = positionsOf(types, message);
  const pick = <T>(items: T[], list: keyof Position): T[] =>
    places.flatMap((place) => items.slice(positions[place][list], positions[place + 1][list]));
  const regions = pick(layout.buffers, 'buffers');
  const stored = await message.body(regions.map(({ offset, length }) => ({ begin: offset, end: offset + length })));
  const buffers = layout.compression ? await decompressed(stored, layout.compression.type, file) : stored;
  const [nodes, views] = [pick(layout.nodes, 'nodes'), pick(layout.variadicBufferCounts, 'views')];
  // Despite its name, this loader only takes buffers that are already apart.
  const loader = new CompressedVectorLoader(buffers, nodes, regions, dictionaries, version, views);
  return places.map((place) => checkValidity(loader.visit(types[place])));
}

/** A bitmap that is missing would otherwise turn nulls into values. */
function checkValidity(data: Data): Data {
  const hasBitmap = data.typeId !== TYPE.null && !DataType.isUnion(data.type);
  if (hasBitmap && data.nullCount > 0 && 8 * data.nullBitmap.length < data.length)
    throw new Error('a column lacks its validity bits');
  for (const child of data.children) checkValidity(child);
  return data;
}

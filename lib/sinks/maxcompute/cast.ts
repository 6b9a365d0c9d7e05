// Gives columns the types of a table's. Only a type that holds every value of the other is taken, so no value is checked.
import { Data, DataType, Precision, vectorFromArray } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import { copyAs } from '../../arrow/decode.ts';
import { evenListsOf, numbersData } from '../../arrow/lists.ts';
import { type AnyType, TYPE } from '../../arrow/types.ts';
import type { Column } from '../column.ts';

const WITH_32_BIT_OFFSETS: Record<number, number> = {
  [TYPE.largeUtf8]: TYPE.utf8,
  [TYPE.largeBinary]: TYPE.binary,
  [TYPE.largeList]: TYPE.list,
};
/** The bits of the integers that each holds exactly. */
const EXACT_BITS = { [Precision.HALF]: 11, [Precision.SINGLE]: 24, [Precision.DOUBLE]: 53 };

const isNumber = (type: DataType): boolean => DataType.isInt(type) || DataType.isFloat(type);

export function canCast(from: DataType, to: DataType): boolean {
  if (DataType.isNull(from) || DataType.isNull(to)) return !DataType.isNull(to);
  if (DataType.isInt(from) && DataType.isInt(to)) return from.bitWidth + Number(!from.isSigned) <= to.bitWidth;
  if (DataType.isInt(from) && DataType.isFloat(to)) return from.bitWidth <= EXACT_BITS[to.precision];
  if (DataType.isFloat(from) && DataType.isFloat(to))
    return from.precision !== Precision.HALF && from.precision <= to.precision;
  if ((WITH_32_BIT_OFFSETS[from.typeId] ?? from.typeId) !== to.typeId) return false;
  if (DataType.isDecimal(from) && DataType.isDecimal(to))
    return from.bitWidth === to.bitWidth && from.scale === to.scale && from.precision <= to.precision;
  if ((from as AnyType).unit !== (to as AnyType).unit) return false;
  const [own, theirs] = [from, to].map((type) => membersOf(type));
  const isNamedAlike = (at: number): boolean =>
    !DataType.isStruct(to) || own[at].name.toLowerCase() === theirs[at].name.toLowerCase();
  return (
    own.length === theirs.length && own.every(({ type }, at) => isNamedAlike(at) && canCast(type, theirs[at].type))
  );
}

function membersOf(type: DataType): DataType['children'] {
  return DataType.isMap(type) ? type.children[0].type.children : (type.children ?? []);
}

/** The layout of `to`, with the numbers and nulls of `from`. */
function layoutFor(from: DataType, to: DataType): DataType {
  if (isNumber(from) || DataType.isNull(from)) return from;
  if (!to.children?.length) return to;
  const children = to.children.map((child, at) => child.clone({ type: layoutFor(from.children[at].type, child.type) }));
  return Object.create(to, { children: { value: children } });
}

/** For data in that layout. */
function widened(data: Data, to: DataType): Data {
  const { type, length, nullCount, valueOffsets, values, nullBitmap } = data;
  if (DataType.isNull(type)) return vectorFromArray(new Array(length).fill(null), to).data[0];
  const isKept = !isNumber(type) || values instanceof to.ArrayType;
  const isToInt64 = DataType.isInt(to) && to.bitWidth === 64;
  const own = isKept ? values : isToInt64 ? addon().widenToInt64(values) : new to.ArrayType(values);
  const children = data.children.map((child, at) => widened(child, to.children[at].type));
  return new Data(to, 0, length, nullCount, [valueOffsets, own, nullBitmap], children);
}

function deinterleaved(chunk: Data, { run, stride }: NonNullable<Column['interleaving']>): Data {
  const values = numbersData(addon().deinterleave((chunk.children[0] ?? chunk).values, chunk.length, run, stride));
  return chunk.children.length === 0 ? values : evenListsOf(values, run);
}

/** A copy, where `canCast` allows it. */
export function castColumn({ name, type, chunks, interleaving }: Column, to: DataType): Column {
  const layout = layoutFor(type, to);
  const cast = (chunk: Data): Data =>
    widened(copyAs(layout, interleaving ? deinterleaved(chunk, interleaving) : chunk, name), to);
  return { name, type: to, chunks: chunks.filter(({ length }) => length > 0).map(cast) };
}

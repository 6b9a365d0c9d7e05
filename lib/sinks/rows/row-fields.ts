import { type DataType, DateUnit, type Field, type Timestamp } from 'apache-arrow';
import type { RowField } from '../../addon/row-formats.ts';
import { type AnyType, TYPE } from '../../arrow/types.ts';
import { Uuid } from '../../arrow/uuid.ts';
import { SerrateError } from '../../core/error.ts';

type Shape = Omit<RowField, 'name' | 'children'>;

const SHAPES: Record<number, Shape> = {
  [TYPE.null]: { kind: 'null' },
  [TYPE.bool]: { kind: 'bool' },
  [TYPE.utf8]: { kind: 'text', width: 4 },
  [TYPE.largeUtf8]: { kind: 'text', width: 8 },
  [TYPE.binary]: { kind: 'binary', width: 4 },
  [TYPE.largeBinary]: { kind: 'binary', width: 8 },
  [TYPE.duration]: { kind: 'duration', width: 8 },
  [TYPE.struct]: { kind: 'struct' },
};

/** Undefined for a type that Arrow does not define, which the addon must never see. */
function shapeOf(type: AnyType): Shape | undefined {
  const { typeId, bitWidth, precision, unit, children } = type;
  const sized = (shape: Shape, ...bitWidths: number[]): Shape | undefined =>
    bitWidths.includes(bitWidth) ? { ...shape, width: bitWidth / 8 } : undefined;
  const scale = [0, 3, 6, 9][unit];
  switch (typeId as number) {
    case TYPE.int:
      return sized({ kind: type.isSigned ? 'int' : 'uint' }, 8, 16, 32, 64);
    case TYPE.float:
      return { kind: 'float', width: [2, 4][precision] ?? 8 };
    case TYPE.decimal:
      return sized({ kind: 'decimal', scale: type.scale, precision }, 32, 64, 128, 256);
    case TYPE.date:
      return { kind: 'date', width: unit === DateUnit.DAY ? 4 : 8 };
    case TYPE.time:
      return sized({ kind: 'time', scale }, scale > 3 ? 64 : 32);
    case TYPE.timestamp:
      return { kind: 'timestamp', width: 8, scale, isUtc: Boolean((type as unknown as Timestamp).timezone) };
    case TYPE.fixedSizeBinary:
      return { kind: 'fixedBinary', width: type.byteWidth, isUuid: type instanceof Uuid };
    case TYPE.list:
    case TYPE.largeList:
      return children.length === 1 ? { kind: 'list', width: typeId === TYPE.list ? 4 : 8 } : undefined;
    case TYPE.map:
      return children.length === 1 && children[0].type.children?.length === 2 ? { kind: 'map', width: 4 } : undefined;
    default:
      return SHAPES[typeId];
  }
}

/** The type must be that of a Column. */
export function rowFieldOf({ name, type }: { name: string; type: DataType }, column = name): RowField {
  const shape = shapeOf(type as AnyType);
  if (shape === undefined)
    throw new SerrateError('BAD_DATA', `${type} cannot be written. Cast it, or leave it out.`, { column });
  return { name, ...shape, children: type.children?.map((child: Field) => rowFieldOf(child, column)) };
}

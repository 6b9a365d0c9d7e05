import type { DataType, Field } from 'apache-arrow';

/** Arrow's own type numbers, which hold in any copy of the library. */
export const TYPE = {
  dictionary: -1,
  null: 1,
  int: 2,
  float: 3,
  binary: 4,
  utf8: 5,
  bool: 6,
  decimal: 7,
  date: 8,
  time: 9,
  timestamp: 10,
  list: 12,
  struct: 13,
  union: 14,
  fixedSizeBinary: 15,
  fixedSizeList: 16,
  map: 17,
  duration: 18,
  largeBinary: 19,
  largeUtf8: 20,
  largeList: 21,
  binaryView: 23,
  utf8View: 24,
} as const;

/** The fields that some types have. */
export type AnyType = DataType & {
  bitWidth: number;
  isSigned: boolean;
  precision: number;
  scale: number;
  unit: number;
  byteWidth: number;
  listSize: number;
  indices: AnyType;
  dictionary: AnyType;
};

const SCALAR_FORMATS: Record<number, string> = {
  [TYPE.null]: 'n',
  [TYPE.bool]: 'b',
  [TYPE.binary]: 'z',
  [TYPE.utf8]: 'u',
  [TYPE.largeBinary]: 'Z',
  [TYPE.largeUtf8]: 'U',
  [TYPE.binaryView]: 'vz',
  [TYPE.utf8View]: 'vu',
};

/** A scalar type's format in the C data interface; undefined for any other type. */
export function scalarFormat(type: AnyType): string | undefined {
  if (type.typeId === TYPE.int) return (type.isSigned ? 'csil' : 'CSIL')[Math.log2(type.bitWidth) - 3];
  return type.typeId === TYPE.float ? 'efg'[type.precision] : SCALAR_FORMATS[type.typeId];
}

export function listFormat(type: AnyType): string | undefined {
  if (type.typeId === TYPE.fixedSizeList) return `+w:${type.listSize}`;
  return type.typeId === TYPE.list ? '+l' : type.typeId === TYPE.largeList ? '+L' : undefined;
}

/** By Arrow's TimeUnit. */
const TIME_UNITS = 'smun';
/** The digits of the widest decimal. */
const MOST_SCALE = 76;
const UUID_BYTES = 16;

function decimalFormat({ precision, scale, bitWidth = 128 }: AnyType): string | undefined {
  if (Math.abs(scale) > MOST_SCALE || ![32, 64, 128, 256].includes(bitWidth)) return undefined;
  return `d:${precision},${scale}${bitWidth === 128 ? '' : `,${bitWidth}`}`;
}

/**
 * The format in which a feature reads a scalar field, or the entries of a dictionary; undefined where it cannot. It is
 * the C data interface's, but a timestamp has no zone, and `uuid` stands for that extension type.
 */
export function leafFormat({ type: given, metadata }: Field): string | undefined {
  const type: AnyType = given.typeId === TYPE.dictionary ? given.dictionary : given;
  switch (type.typeId as number) {
    case TYPE.timestamp:
      return `ts${TIME_UNITS[type.unit]}:`;
    case TYPE.duration:
      return `tD${TIME_UNITS[type.unit]}`;
    case TYPE.time:
      return `tt${TIME_UNITS[type.unit]}`;
    case TYPE.date:
      return `td${'Dm'[type.unit]}`;
    case TYPE.decimal:
      return decimalFormat(type);
    case TYPE.fixedSizeBinary:
      return type.byteWidth === UUID_BYTES && metadata?.get('ARROW:extension:name') === 'arrow.uuid'
        ? 'uuid'
        : `w:${type.byteWidth}`;
    default:
      return scalarFormat(type);
  }
}

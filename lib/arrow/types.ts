import type { DataType } from 'apache-arrow';

/** Arrow's own type numbers, which hold in any copy of the library. */
export const TYPE = {
  dictionary: -1,
  null: 1,
  int: 2,
  float: 3,
  binary: 4,
  utf8: 5,
  bool: 6,
  list: 12,
  struct: 13,
  union: 14,
  fixedSizeList: 16,
  map: 17,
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

function isLeaf(type: AnyType): boolean {
  return scalarFormat(type.typeId === TYPE.dictionary ? type.dictionary : type) !== undefined;
}

/** Scalars and dictionaries of them, in up to two levels of lists, or in a map. */
export function isSupported(type: AnyType, depth = 0): boolean {
  if (type.typeId === TYPE.map)
    return depth === 0 && type.children[0].type.children.every(({ type }: { type: AnyType }) => isLeaf(type));
  if (listFormat(type) === undefined) return isLeaf(type);
  return depth < 2 && isSupported(type.children[0].type, depth + 1);
}

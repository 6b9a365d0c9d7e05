import * as arrow from 'apache-arrow';

const { Type } = arrow;

const CLASSES: Record<number, { prototype: object }> = {
  [Type.Null]: arrow.Null,
  [Type.Int]: arrow.Int,
  [Type.Float]: arrow.Float,
  [Type.Binary]: arrow.Binary,
  [Type.Utf8]: arrow.Utf8,
  [Type.Bool]: arrow.Bool,
  [Type.Decimal]: arrow.Decimal,
  [Type.Date]: arrow.Date_,
  [Type.Time]: arrow.Time,
  [Type.Timestamp]: arrow.Timestamp,
  [Type.Interval]: arrow.Interval,
  [Type.List]: arrow.List,
  [Type.Struct]: arrow.Struct,
  [Type.FixedSizeBinary]: arrow.FixedSizeBinary,
  [Type.FixedSizeList]: arrow.FixedSizeList,
  [Type.Map]: arrow.Map_,
  [Type.Duration]: arrow.Duration,
  [Type.LargeBinary]: arrow.LargeBinary,
  [Type.LargeUtf8]: arrow.LargeUtf8,
  [Type.LargeList]: arrow.LargeList,
  [Type.BinaryView]: arrow.BinaryView,
  [Type.Utf8View]: arrow.Utf8View,
};

/**
 * A type as our copy of apache-arrow knows it; its children are left as they are. The library takes another copy's
 * types for null, and writes them as such without a word.
 */
export function ownType(type: arrow.DataType): arrow.DataType {
  const own = CLASSES[type.typeId];
  if (own === undefined || Object.prototype.isPrototypeOf.call(arrow.DataType.prototype, type)) return type;
  return Object.create(own.prototype, { ...Object.getOwnPropertyDescriptors(type), typeId: { value: type.typeId } });
}

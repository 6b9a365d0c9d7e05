import { Binary, DataType, Dictionary, type Field, Utf8 } from 'apache-arrow';
import { TYPE } from '../../arrow/types.ts';

function plainType(type: DataType): DataType {
  if (type.typeId === TYPE.utf8View) return new Utf8();
  if (type.typeId === TYPE.binaryView) return new Binary();
  if (DataType.isDictionary(type))
    return new Dictionary(plainType(type.dictionary), type.indices, type.id, type.isOrdered);
  return type.children?.length ? Object.create(type, { children: { value: type.children.map(withoutViews) } }) : type;
}

/** parquet-wasm states the view types that a writer recorded, but decodes such columns as plain text and bytes. */
export function withoutViews(field: Field): Field {
  return field.clone({ type: plainType(field.type) });
}

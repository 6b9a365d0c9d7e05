// Arrow marks a UUID on its field. Kept and written columns travel as bare types, so the mark travels in the type.
import { type DataType, Field, FixedSizeBinary } from 'apache-arrow';
import { leafFormat, TYPE } from './types.ts';

export class Uuid extends FixedSizeBinary {
  constructor() {
    super(16);
  }
}

export function markedTypeOf(field: Field): DataType {
  return field.type.typeId === TYPE.fixedSizeBinary && leafFormat(field) === 'uuid' ? new Uuid() : field.type;
}

export function markedField(name: string, type: DataType, isNullable = true): Field {
  const marks: [string, string][] = [
    ['ARROW:extension:name', 'arrow.uuid'],
    ['ARROW:extension:metadata', ''],
  ];
  return new Field(name, type, isNullable, new Map(type instanceof Uuid ? marks : []));
}

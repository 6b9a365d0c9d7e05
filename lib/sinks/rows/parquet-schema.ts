import {
  type DataType,
  DateDay,
  Field,
  LargeList,
  List,
  Map_,
  Schema,
  Struct,
  TimeMillisecond,
  type Timestamp,
  TimestampMillisecond,
  TimeUnit,
} from 'apache-arrow';
import { schemaMessage } from '../../arrow/ipc-writer.ts';
import { TYPE } from '../../arrow/types.ts';
import { markedField } from '../../arrow/uuid.ts';

/** As native/formats/parquet/write_schema.cc stores it: only a map's entries and keys are never null. */
function storedType(type: DataType): DataType {
  const { typeId, unit, timezone } = type as Timestamp;
  const child = (name: string): Field => storedField(type.children[0], name);
  switch (typeId as number) {
    case TYPE.date:
      return new DateDay();
    case TYPE.time:
      return unit === TimeUnit.SECOND ? new TimeMillisecond() : type;
    case TYPE.timestamp:
      return unit === TimeUnit.SECOND ? new TimestampMillisecond(timezone) : type;
    case TYPE.list:
      return new List(child('item'));
    case TYPE.largeList:
      return new LargeList(child('item'));
    case TYPE.struct:
      return new Struct(type.children.map((own) => storedField(own)));
    case TYPE.map: {
      const [key, value] = type.children[0].type.children;
      const entries = new Struct([storedField(key, 'key', false), storedField(value, 'value')]);
      return new Map_(new Field('key_value', entries, false) as Map_['children'][0]);
    }
    default:
      return type;
  }
}

function storedField(field: Field, name = field.name, isNullable = true): Field {
  // apache-arrow leaves out a name that is falsy, and Polars refuses a field with none.
  return markedField(name || Object(name), storedType(field.type), isNullable);
}

/** The value of a Parquet file's `ARROW:schema`, from which readers learn time zones, durations and large types. */
export function arrowSchemaText({ fields }: Schema): string {
  return schemaMessage(new Schema(fields.map((field) => storedField(field)))).toString('base64');
}

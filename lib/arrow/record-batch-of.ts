import { type Data, type Field, makeData, RecordBatch, Schema, Struct } from 'apache-arrow';

/** RecordBatch merges its schema with a copy of itself, at a cost that grows with the square of the columns. */
class SettledSchema extends Schema {
  override assign(...[fields]: (Schema | Field | Field[])[]): Schema {
    return new Schema(fields as Field[], this.metadata, this.dictionaries, this.metadataVersion);
  }
}

export function recordBatchOf(schema: Schema, children: Data[], length: number): RecordBatch {
  const { fields, metadata, dictionaries, metadataVersion } = schema;
  const data = makeData({ type: new Struct(fields), length, nullCount: 0, children });
  return new RecordBatch(new SettledSchema(fields, metadata, dictionaries, metadataVersion), data);
}

import type { RecordBatch, Schema, Table } from 'apache-arrow';

export type ArrowData = Table | RecordBatch;

/** By structure, as the caller may hold another copy of apache-arrow. Parsed JSON can imitate all but the method. */
export function isArrow(value: unknown): value is ArrowData {
  const { schema, batches, data, getChild } = (value ?? {}) as Partial<
    Pick<Table, 'schema' | 'batches' | 'getChild'> & Pick<RecordBatch, 'data'>
  >;
  return typeof getChild === 'function' && Array.isArray(schema?.fields) && Array.isArray(batches ?? data?.children);
}

export function batchesOf(data: ArrowData): RecordBatch[] {
  return 'batches' in data ? data.batches : [data];
}

export function namesOf({ fields }: Schema): string[] {
  return fields.map(({ name }) => name);
}

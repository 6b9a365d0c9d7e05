// The fields of parquet.thrift that Serrate reads or writes.

export const FILE = { version: 1, schema: 2, rows: 3, rowGroups: 4, keyValues: 5 } as const;
export const SCHEMA_ELEMENT = { type: 1, name: 4, childCount: 5 } as const;
export const KEY_VALUE = { key: 1, value: 2 } as const;
export const ROW_GROUP = { chunks: 1, plainBytes: 2, rows: 3 } as const;
export const CHUNK = { filePath: 1, fileOffset: 2, details: 3 } as const;
export const CHUNK_DETAILS = {
  type: 1,
  encodings: 2,
  path: 3,
  codec: 4,
  values: 5,
  plainBytes: 6,
  storedBytes: 7,
  dataOffset: 9,
  dictionaryOffset: 11,
  pageCounts: 13,
} as const;
export const PAGE_COUNT = { pageType: 1, encoding: 2 } as const;

// Reads what a writer wrote, with no code of the product's.
import { readFileSync } from 'node:fs';
import { tableFromIPC } from 'apache-arrow';
import { readParquet } from 'parquet-wasm';

export const parquetTable = (bytes) => tableFromIPC(readParquet(bytes).intoIPCStream());

/** Name → values, with lists as plain arrays. */
export function columnsOf(table) {
  const plain = (cell) => (cell?.toArray ? Array.from(cell, plain) : cell);
  return Object.fromEntries(table.schema.names.map((name) => [name, plain(table.getChild(name))]));
}

export const parquetColumns = (path) => columnsOf(parquetTable(readFileSync(path)));
export const arrowColumns = (path) => columnsOf(tableFromIPC(readFileSync(path)));

/** The records of RFC 4180 text. */
export function csvRecords(text) {
  const records = [[]];
  for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^",\n]*))([,\n])/gy)) {
    records.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === '\n') records.push([]);
  }
  return records.slice(0, -1);
}

import type { Schema } from 'apache-arrow';
import type { FormatWriter, KeptTable, RowWriter, Store, WholeBatch } from '../format-writer.ts';
import { cellJson, type JsonStyle, objectJson } from './cell-json.ts';
import { doubleText } from './cell-text.ts';

/** Gives an array a slice at a time, as one string cannot hold a large batch. */
const NUMBERS_AT_ONCE = 1 << 16;
/** An int64 is a string, which no JSON reader rounds, and a float32 is the double that equals it. */
const STYLE: JsonStyle = { quotesInt64: true, floatText: doubleText };

function* jsonChunksOf(value: unknown): Generator<string> {
  if (value instanceof Float32Array || value instanceof Int32Array || value instanceof BigInt64Array) {
    const quote = value instanceof BigInt64Array && value.length > 0 ? '"' : '';
    const comma = `${quote},${quote}`;
    yield `[${quote}`;
    for (let at = 0; at < value.length; at += NUMBERS_AT_ONCE) {
      yield (at > 0 ? comma : '') + value.subarray(at, at + NUMBERS_AT_ONCE).join(comma);
    }
    yield `${quote}]`;
  } else if (typeof value === 'object' && value !== null && !Array.isArray(value)) {
    yield '{';
    for (const [at, [key, field]] of Object.entries(value).entries()) {
      yield `${at > 0 ? ',' : ''}${JSON.stringify(key)}:`;
      yield* jsonChunksOf(field);
    }
    yield '}';
  } else {
    yield JSON.stringify(value);
  }
}

function* keptJsonChunks({ schema, batches }: KeptTable): Generator<string> {
  for (const [column, { name }] of schema.fields.entries()) {
    yield `${column > 0 ? ',' : ''}${JSON.stringify(name)}:[`;
    for (const [at, { data, numRows }] of batches.entries()) {
      const cell = cellJson(data.children[column], STYLE);
      yield (at > 0 ? ',' : '') + Array.from({ length: numRows }, (_, row) => cell(row)).join(',');
    }
    yield ']';
  }
}

function bytesOf(chunks: string[]): Buffer {
  return Buffer.concat(chunks.map((chunk) => Buffer.from(chunk)));
}

/** One line for each batch, with its fields. `kept` holds an array for each column. */
export function jsonlBatchWriter(store: Store): FormatWriter<WholeBatch> {
  return {
    write({ batch: { kept: _, ...fields }, kept }) {
      const unclosed = [...jsonChunksOf(fields)].slice(0, -1);
      const ending = kept === undefined ? ['}\n'] : [',"kept":{', ...keptJsonChunks(kept), '}}\n'];
      return store(bytesOf([...unclosed, ...ending]));
    },
    finish: async () => {},
  };
}

/** One object for each row, on its own line. */
export function jsonlRowWriter({ fields }: Schema, store: Store): RowWriter {
  const names = fields.map(({ name }) => name);
  return {
    write({ data, numRows }) {
      const line = objectJson(names, data.children, STYLE);
      return store(bytesOf(Array.from({ length: numRows }, (_, row) => `${line(row)}\n`)));
    },
    finish: async () => {},
  };
}

import type { RecordBatch, Schema, Table } from 'apache-arrow';
import type { BatchDescription } from '../addon/types.ts';
import { SerrateError } from '../error.ts';
import { ArrowDescriber } from './arrow-description.ts';
import { isSupported } from './arrow-types.ts';
import { placesOf } from './columns.ts';
import type { Part, Purpose } from './part.ts';

export type ArrowData = Table | RecordBatch;

/** By structure, as the caller may hold another copy of apache-arrow. */
export function isArrow(value: unknown): value is ArrowData {
  const { schema, batches, data } = (value ?? {}) as {
    schema?: Schema;
    batches?: unknown;
    data?: { children?: unknown };
  };
  return Array.isArray(schema?.fields) && (Array.isArray(batches) || Array.isArray(data?.children));
}

export function batchesOf(data: ArrowData): RecordBatch[] {
  return 'batches' in data ? data.batches : [data];
}

export function namesOf({ fields }: Schema): string[] {
  return fields.map(({ name }) => name);
}

function describerFor(columns: readonly string[], { labelColumns, copy }: Purpose): ArrowDescriber {
  return new ArrowDescriber(columns, labelColumns, copy ? 'copy' : 'later');
}

/** The buffers that may be read are lent at once, so that nothing can take them away after the call that opened it. */
export function openTable(table: ArrowData, purpose: Purpose): Part {
  const describe = (columns: readonly string[]): BatchDescription[] => {
    const describer = describerFor(columns, purpose);
    describer.check(table.schema);
    return batchesOf(table).map((batch) => describer.describe(batch));
  };
  const readable = namesOf(table.schema).filter((_, place) => isSupported(table.schema.fields[place].type));
  const lent = [...purpose.featureColumns, ...purpose.labelColumns].filter(
    (name) => placesOf(name, readable).length === 1,
  );
  const early = describe(lent);
  return {
    columns: namesOf(table.schema),
    read(columns) {
      const descriptions = columns.every((name) => lent.includes(name))
        ? early.map(({ rows, columns: all }) => ({ rows, columns: columns.map((name) => all[lent.indexOf(name)]) }))
        : describe(columns);
      return { native: {}, data: () => descriptions };
    },
  };
}

/** Takes the first item at once, to learn the columns. */
export async function openIterable(
  source: Iterable<unknown> | AsyncIterable<unknown>,
  purpose: Purpose,
): Promise<Part> {
  const items = (async function* (): AsyncGenerator<ArrowData, void> {
    for await (const item of source) {
      if (isArrow(item)) yield item;
      else
        throw new SerrateError(
          'BAD_OPTION',
          'the source gave an item that is no Arrow RecordBatch. Yield record batches.',
        );
    }
  })();
  let first = (await items.next()).value;
  return {
    columns: first ? namesOf(first.schema) : undefined,
    read(columns) {
      const describer = describerFor(columns, purpose);
      if (first) describer.check(first.schema);
      async function* data(): AsyncIterable<BatchDescription> {
        for (let item = first; item; item = (await items.next()).value) {
          first = undefined;
          for (const batch of batchesOf(item)) yield describer.describe(batch);
        }
      }
      return { native: {}, data };
    },
    async close() {
      // Not awaited: a source that is waiting for its next item would never let it finish.
      items.return().catch(() => {});
    },
  };
}

import { SerrateError } from '../error.ts';
import { type ArrowData, checkSchema, isArrow, namesOf, sampleOf, splitOver } from './arrow/record-batches.ts';
import type { Part, Purpose } from './part.ts';

type Items = Iterable<unknown> | AsyncIterable<unknown>;

export async function* arrowItems(source: Items, file?: string): AsyncGenerator<ArrowData, void> {
  for await (const item of source) {
    if (isArrow(item)) yield item;
    else
      throw new SerrateError(
        'BAD_OPTION',
        'the source gave an item that is no Arrow RecordBatch. Yield record batches.',
        { file },
      );
  }
}

/** Record batches that can be read once. It takes the first at once, to learn the columns. */
export async function openIterable(source: Items, purpose: Purpose, file?: string): Promise<Part> {
  const items = arrowItems(source, file);
  let first = (await items.next()).value;
  async function* batches(): AsyncIterable<ArrowData> {
    for (let item = first; item; item = (await items.next()).value) {
      first = undefined;
      purpose.checkSchema?.(item.schema);
      yield item;
    }
  }
  return {
    file,
    columns: first ? namesOf(first.schema) : undefined,
    schema: first?.schema,
    read(wanted) {
      if (first) checkSchema(first.schema, wanted, purpose, file);
      return [splitOver({ file, batches }, wanted, purpose)];
    },
    sample: (rows) => sampleOf(batches(), rows),
    async close() {
      // Not awaited: a source that is waiting for its next item would never let it finish.
      items.return().catch(() => {});
    },
  };
}

import { type ArrowData, isArrow, namesOf } from '../../arrow/data.ts';
import { SerrateError } from '../../core/error.ts';
import type { OpenOptions, Part } from '../part.ts';
import { checkSchema, sampleOf, splitOver } from './record-batches.ts';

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
export async function openIterable(source: Items, opening: OpenOptions, file?: string): Promise<Part> {
  const items = arrowItems(source, file);
  let first = (await items.next()).value;
  async function* batches(): AsyncIterable<ArrowData> {
    for (let item = first; item; item = (await items.next()).value) {
      first = undefined;
      opening.checkSchema?.(item.schema);
      yield item;
    }
  }
  return {
    file,
    columns: first ? namesOf(first.schema) : undefined,
    schema: first?.schema,
    read(wanted) {
      if (first) checkSchema(first.schema, wanted, opening, file);
      return [splitOver({ file, batches }, wanted, opening)];
    },
    sample: (rows) => sampleOf(batches(), rows),
    async close() {
      // Not awaited: a source that is waiting for its next item would never let it finish.
      items.return().catch(() => {});
    },
  };
}

import { z } from 'zod';
import { SerrateError } from '../error.ts';
import { validate } from '../validation.ts';
import { type ArrowData, isArrow, sampleOf, splitOver } from './arrow/record-batches.ts';
import { arrowItems } from './iterable.ts';
import type { Block, Part, Purpose } from './part.ts';

export interface CustomSplit {
  rows: number;
  /** Names it in errors. A saved state is refused once an id or a count of rows has changed. */
  id?: string;
}

/** Rows from anywhere, such as a warehouse table, with sharding, shuffling and resuming. */
export interface CustomSource<S extends CustomSplit = CustomSplit> {
  /** The same splits in the same order on every rank. Many small ones shuffle and shard best. */
  splits(): Iterable<S> | AsyncIterable<S> | Promise<Iterable<S>>;
  /** The split's rows, always in the same order, with at least these columns: or all, where `columns` is undefined. */
  read(
    split: S,
    columns: string[] | undefined,
  ): Iterable<ArrowData> | AsyncIterable<ArrowData> | Promise<ArrowData | Iterable<ArrowData>>;
  /** Needed only for `keep: 'all'`, and for `fit` to check labels. */
  columns?: readonly string[];
}

const splitsSchema = z.array(z.looseObject({ rows: z.int().min(0), id: z.string().optional() }));

function isIterable(value: unknown): value is Iterable<unknown> | AsyncIterable<unknown> {
  return Symbol.iterator in Object(value) || Symbol.asyncIterator in Object(value);
}

export function isCustom(source: object): source is CustomSource {
  return (
    'splits' in source && typeof source.splits === 'function' && 'read' in source && typeof source.read === 'function'
  );
}

export async function openCustom(source: CustomSource, purpose: Purpose): Promise<Part> {
  const splits: CustomSplit[] = [];
  const listed = await source.splits();
  if (!isIterable(listed))
    throw new SerrateError('BAD_OPTION', 'source.splits() gave no splits. Return an array of them.');
  for await (const split of listed) splits.push(split);
  validate(splitsSchema, splits, 'BAD_OPTION', 'source.splits()');
  const nameOf = (at: number): string => splits[at].id ?? `split ${at}`;

  /**
   * Rows past the stated count never reach a batch, as the ranks have agreed on that count. The last rows wait for the
   * split's end, or a state saved after them would resume past the error. Under `copy` their memory may not last so long.
   */
  async function* read(at: number, columns: string[] | undefined): AsyncIterable<ArrowData> {
    const { rows } = splits[at];
    const given = await source.read(splits[at], columns);
    let seen = 0;
    let last: ArrowData | undefined;
    for await (const item of arrowItems(isArrow(given) || !isIterable(given) ? [given] : given, nameOf(at))) {
      seen += item.numRows;
      if (seen > rows) break;
      if (item.numRows === 0) continue;
      if (seen === rows && !purpose.copy) last = item;
      else yield item;
    }
    if (seen === rows) return yield* last ? [last] : [];
    const message = `the split has ${seen > rows ? 'more' : `${seen} rows, fewer`} than the ${rows} rows that splits() gave. Correct the count.`;
    throw new SerrateError('BAD_DATA', message, { file: nameOf(at) });
  }

  const blocks = splits.map(
    ({ rows }, at): Block => ({
      rows,
      split(wanted) {
        const columns = [...new Set([...wanted.inputs, ...(wanted.kept ?? [])])];
        return splitOver({ file: nameOf(at), rows, batches: () => read(at, columns) }, wanted, purpose);
      },
    }),
  );
  async function* everything(): AsyncIterable<ArrowData> {
    for (const at of splits.keys()) yield* read(at, undefined);
  }
  return {
    columns: source.columns ?? [],
    identity: JSON.stringify(splits.map(({ rows, id }) => [rows, id])),
    read: (wanted) => blocks.map((block) => block.split(wanted)),
    blocks: async () => blocks,
    sample: (rows) => sampleOf(everything(), rows),
  };
}

import { z } from 'zod';
import { hasColumn } from '../../arrow/column-names.ts';
import { leadsInto } from '../../arrow/column-paths.ts';
import { type ArrowData, isArrow } from '../../arrow/data.ts';
import { SerrateError } from '../../core/error.ts';
import { validate } from '../../core/validation.ts';
import type { CustomSource, CustomSplit } from '../../spec/source.ts';
import type { Block, OpenOptions, Part, Wanted } from '../part.ts';
import { arrowItems } from './iterable.ts';
import { sampleOf, splitOver } from './record-batches.ts';

const splitsSchema = z.array(z.looseObject({ rows: z.int().min(0), id: z.string().optional() }));

function isIterable(value: unknown): value is Iterable<unknown> | AsyncIterable<unknown> {
  return Symbol.iterator in Object(value) || Symbol.asyncIterator in Object(value);
}

export function isCustom(source: object): source is CustomSource {
  return (
    'splits' in source && typeof source.splits === 'function' && 'read' in source && typeof source.read === 'function'
  );
}

/** The columns to ask for. Where none are stated, a name with a dot could be a path, so all are needed. */
function columnsFor({ inputs, kept = [] }: Wanted, stated: readonly string[] | undefined): string[] | undefined {
  if (stated === undefined && inputs.some((name) => name.includes('.'))) return undefined;
  const holders = inputs.flatMap((name) => {
    const structs = stated && !hasColumn(name, stated) ? stated.filter((column) => leadsInto(name, column)) : [];
    return structs.length > 0 ? structs : [name];
  });
  // A record batch takes its length from its columns, so one is read even where none is wanted.
  return holders.length + kept.length === 0 ? stated?.slice(0, 1) : [...new Set([...holders, ...kept])];
}

export async function openCustom(source: CustomSource, opening: OpenOptions): Promise<Part> {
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
      if (seen === rows && !opening.copy) last = item;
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
        const columns = columnsFor(wanted, source.columns);
        return splitOver({ file: nameOf(at), rows, batches: () => read(at, columns) }, wanted, opening);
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

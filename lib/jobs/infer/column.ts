import { addon } from '../../addon/addon.ts';
import type { ArrayDescription } from '../../addon/arrow.ts';
import { rethrowing } from '../../addon/errors.ts';
import type { Handle } from '../../addon/handles.ts';
import type { ColumnSummary, SummaryOptions } from '../../addon/infer.ts';

export interface ColumnType {
  shape: 'scalar' | 'list' | 'lists' | 'map';
  /**
   * The type of the values; for a map, of its keys. Every cell of a text file is `text`. A `key` is matched whole, as a
   * UUID or a folder's value is.
   */
  leaf: 'text' | 'key' | 'integer' | 'float' | 'time';
  /** Whether a map's values are numbers. */
  hasWeights?: boolean;
  /** Its lists are written as text, such as `[7, 8]`. */
  isBracketed?: boolean;
  /** Why no feature can read it, as a sentence. */
  skipReason?: string;
}

/** The first rows of one column. The addon holds them, and gives summaries. */
export interface SampledColumn extends ColumnType {
  name: string;
  chunks: Handle<'sampledRows'>[];
  rows: number;
  isBlank: boolean;
  /** It has a row for each file, with the value of that file's folder. */
  isFolder?: boolean;
}

const SHAPE_BY_DEPTH = ['scalar', 'list', 'lists'] as const;

/** By the formats of lib/arrow/types.ts. Durations and times of day are numbers of seconds. */
const LEAVES: [format: RegExp, leaf: ColumnType['leaf']][] = [
  [/^([bcCsSiIlL]$|d:\d+,[-0])/, 'integer'],
  [/^([efg]$|d:|t[Dt])/, 'float'],
  [/^t[sd]/, 'time'],
  [/^(uuid|w:)/, 'key'],
];

const leafOf = ([format]: ArrayDescription): ColumnType['leaf'] =>
  LEAVES.find(([own]) => own.test(format))?.[1] ?? 'text';

/** Of what `inputType` gives. */
export function columnTypeOf(type: ArrayDescription, lists = 0): ColumnType {
  const [format, , , , , [first, second] = []] = type;
  if (format === '+m')
    return { shape: 'map', leaf: leafOf(first), hasWeights: !['text', 'key'].includes(leafOf(second)) };
  if (format[0] === '+') return columnTypeOf(first, lists + Number(format !== '+s'));
  return { shape: SHAPE_BY_DEPTH[lists], leaf: leafOf(type) };
}

/** A decimal mark applies only to the cells of text. */
export function summarize(
  { chunks, leaf, isBracketed }: SampledColumn,
  options: SummaryOptions,
): Promise<ColumnSummary> {
  const decimal = leaf === 'text' && !isBracketed ? options.decimal : undefined;
  return addon()
    .summarizeColumn(chunks, { ...options, decimal, readsBrackets: isBracketed })
    .catch(rethrowing());
}

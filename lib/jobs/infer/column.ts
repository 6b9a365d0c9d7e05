import { addon } from '../../addon/addon.ts';
import { rethrowing } from '../../addon/errors.ts';
import type { Handle } from '../../addon/handles.ts';
import type { ColumnSummary, SummaryOptions } from '../../addon/infer.ts';
import { type AnyType, isSupported, listFormat, TYPE } from '../../arrow/types.ts';

export interface ColumnType {
  shape: 'scalar' | 'list' | 'lists' | 'map';
  /** The type of the values; for a map, of its keys. Every cell of a text file is `text`. */
  leaf: 'text' | 'integer' | 'float';
  /** Whether a map's values are numbers. */
  hasWeights?: boolean;
  /** Why no feature can read it, as a sentence. */
  obstacle?: string;
}

/** The first rows of one column. The addon holds them, and gives summaries. */
export interface SampledColumn extends ColumnType {
  name: string;
  chunks: Handle<'sampledRows'>[];
  rows: number;
  isBlank: boolean;
}

const SHAPE_BY_DEPTH = ['scalar', 'list', 'lists'] as const;

function leafOf(type: AnyType): ColumnType['leaf'] {
  if (type.typeId === TYPE.dictionary) return leafOf(type.dictionary);
  if (type.typeId === TYPE.float) return 'float';
  return type.typeId === TYPE.int || type.typeId === TYPE.bool ? 'integer' : 'text';
}

export function columnTypeOf(type: AnyType): ColumnType {
  if (!isSupported(type)) {
    const obstacle = `its type, ${type}, cannot be read. Cast it to a number or text.`;
    return { shape: 'scalar', leaf: 'text', obstacle };
  }
  if (type.typeId === TYPE.map) {
    const [key, value] = type.children[0].type.children;
    return { shape: 'map', leaf: leafOf(key.type), hasWeights: leafOf(value.type) !== 'text' };
  }
  let [inner, depth] = [type, 0];
  for (; listFormat(inner) !== undefined; depth++) inner = inner.children[0].type;
  return { shape: SHAPE_BY_DEPTH[depth], leaf: leafOf(inner) };
}

/** A decimal mark applies only to text. */
export function summarize({ chunks, leaf }: SampledColumn, options: SummaryOptions): Promise<ColumnSummary> {
  const decimal = leaf === 'text' ? options.decimal : undefined;
  return addon()
    .summarizeColumn(chunks, { ...options, decimal })
    .catch(rethrowing());
}

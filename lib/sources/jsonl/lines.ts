// The first rows of a JSON Lines file, for its keys and for a draft spec. The addon judges them, and reads the rest.
import { takeBytes } from '../../storage/rereadable.ts';

export type JsonObject = Record<string, unknown>;

/** The closing quote is optional, so that a string which lacks it is passed over once. */
export const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"?/;
const STRING_OR_NUMBER = new RegExp(`${STRING.source}|NaN|-?Infinity|-?\\d[\\d.eE+-]*`, 'g');
export const LINE_END = /\r\n|\r|\n/;
/** Starts each string that stands for a number. */
export const NUMBER_MARK = '\0';

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function parseObject(text: string): JsonObject | undefined {
  try {
    const value = JSON.parse(text.trim());
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function withNumbers(text: string, replace: (number: string) => string): string {
  return text.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : replace(token)));
}

/** Undefined for text that is no object. Its numbers may be changed. */
export function roughRow(text: string): JsonObject | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  return parseObject(text) ?? parseObject(withNumbers(text, (number) => (number === 'NaN' ? 'null' : '0')));
}

/** Each number is its text after NUMBER_MARK, and NaN is null. */
export function exactRow(line: string): JsonObject | undefined {
  if (!/^\s*\{/.test(line)) return undefined;
  return parseObject(withNumbers(line, (number) => (number === 'NaN' ? 'null' : JSON.stringify(NUMBER_MARK + number))));
}

/** The whole lines among the first bytes, blank ones too. */
export async function firstLines(
  bytes: AsyncIterable<Uint8Array>,
  sizeBytes: number,
): Promise<{ lines: string[]; isWhole: boolean }> {
  const { head, isWhole } = await takeBytes(bytes, sizeBytes);
  return {
    lines: head
      .toString()
      .split(LINE_END)
      .slice(0, isWhole ? undefined : -1),
    isWhole,
  };
}

/** Whether it is a map as Serrate writes one: a list of objects with a `key` and a `value`. */
export function isEntryList(value: unknown): value is { key: unknown; value: unknown }[] {
  const isEntry = (item: unknown): boolean => isObject(item) && Object.keys(item).sort().join() === 'key,value';
  return Array.isArray(value) && value.length > 0 && value.every(isEntry);
}

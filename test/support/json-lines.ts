// JSON Lines in the styles of its usual writers.
import fc from 'fast-check';

const isNull = (value) => value === null || value === undefined;
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** As JSON.stringify, but a BigInt is a number, a Map is an object, and NaN and Infinity are written as Python does. */
export function jsonOf(value, style = {}) {
  const { spaces = false, ascii = false, omitsNulls = false } = style;
  const [comma, colon] = spaces ? [', ', ': '] : [',', ':'];
  if (isNull(value)) return 'null';
  if (typeof value === 'string') return JSON.stringify(value).replace(ascii ? /[^ -~]/g : /$^/, escaped);
  if (typeof value !== 'object') return String(value);
  if (Array.isArray(value)) return `[${value.map((item) => jsonOf(item, style)).join(comma)}]`;
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  const keyOf = (key) => String(typeof key === 'boolean' ? Number(key) : (key ?? ''));
  const members = entries
    .filter(([, own]) => !(omitsNulls && isNull(own)))
    .map(([key, own]) => jsonOf(keyOf(key), style) + colon + jsonOf(own, style));
  return `{${members.join(comma)}}`;
}

/** `turns` rotates the keys of each row in turn, and `blanks` puts a blank line before it. */
export function jsonLinesOf(rows, style = {}) {
  const { lineEnd = '\n', lastLineEnd = true, byteOrderMark = false, turns = [], blanks = [] } = style;
  const lines = rows.map((row, at) => {
    const entries = Object.entries(row);
    const turn = (turns[at % turns.length] ?? 0) % (entries.length || 1);
    const line = jsonOf(new Map([...entries.slice(turn), ...entries.slice(0, turn)]), style);
    return blanks[at % blanks.length] ? ` ${lineEnd}${line}` : line;
  });
  return (byteOrderMark ? '\uFEFF' : '') + lines.join(lineEnd) + (lastLineEnd && rows.length > 0 ? lineEnd : '');
}

/** Options for `jsonLinesOf`, which leave no key out. */
export const jsonStyles = fc.record({
  spaces: fc.boolean(),
  ascii: fc.boolean(),
  lineEnd: fc.constantFrom('\n', '\r\n', '\r'),
  lastLineEnd: fc.boolean(),
  byteOrderMark: fc.boolean(),
  turns: fc.oneof(fc.constant([]), fc.array(fc.nat(3), { maxLength: 5 })),
  blanks: fc.oneof(fc.constant([]), fc.array(fc.boolean(), { maxLength: 5 })),
});

// Keys and names as a terminal or a page can safely show them.
import { isUtf8 } from 'node:buffer';
import type { ProfiledKey } from '../jobs/profile/types.ts';

const MOST_KEY_BYTES = 120;
/** What would act on a terminal, reorder the text around it, or not be seen. */
const HIDDEN = /[\p{C}\p{Zl}\p{Zp}\u00a0]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\t': '\\t', '\n': '\\n', '\r': '\\r' };

export function showName(text: string): string {
  return text.replace(HIDDEN, (one) => SHORT_ESCAPES[one] ?? `\\u{${one.codePointAt(0)?.toString(16)}}`);
}

function quoted(bytes: Buffer): string {
  let [text, at] = ['', 0];
  while (at < Math.min(bytes.length, MOST_KEY_BYTES)) {
    const size = [1, 2, 3, 4].find((count) => isUtf8(bytes.subarray(at, at + count)));
    text += size ? bytes.toString('utf8', at, at + size).replace(/["\\]/, '\\$&') : `\\x${bytes[at].toString(16)}`;
    at += size ?? 1;
  }
  return `"${showName(text)}"${at < bytes.length ? '…' : ''}`;
}

/** Each part of a cross's key has its length and a colon before it. Undefined for a key of any other form. */
function partsOf(key: Buffer): Buffer[] | undefined {
  const parts: Buffer[] = [];
  for (let at = 0; at < key.length; ) {
    const [head, size] = /^(\d+):/.exec(key.toString('latin1', at, at + 11)) ?? [];
    if (head === undefined || at + head.length + Number(size) > key.length) return undefined;
    at += head.length + Number(size);
    parts.push(key.subarray(at - Number(size), at));
  }
  return parts.length > 1 ? parts : undefined;
}

/** In quotes, with `\xe9` for a byte that is not UTF-8. A long key is cut short. */
export function showKey({ key, hex }: ProfiledKey, isCross: boolean): string {
  const bytes = hex === undefined ? Buffer.from(key) : Buffer.from(hex, 'hex');
  return ((isCross && partsOf(bytes)) || [bytes]).map(quoted).join(' × ');
}

// Numbered rows that hardly compress, so that a few thousand of them have several restart points.
import { createCipheriv } from 'node:crypto';
import { noteOf, range } from './numbered-sources.ts';

/** As many characters as that, which are the same every time. */
export function noise(length) {
  const cipher = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
  return cipher.update(Buffer.alloc(length)).toString('base64').slice(0, length);
}

/** Each row has `padBytesOf(id)` characters of noise, and every third spans two lines. */
export function paddedText(rows, padBytesOf = () => 1000) {
  const pads = noise(range(rows).reduce((total, id) => total + padBytesOf(id), 0));
  let used = 0;
  const lines = range(rows).map((id) => {
    used += padBytesOf(id);
    return `${id},1,"${noteOf(id).replaceAll('"', '""')}",${pads.slice(used - padBytesOf(id), used)}\r\n`;
  });
  return `id,guard,note,pad\r\n${lines.join('')}`;
}

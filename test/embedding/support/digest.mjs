import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** A checksum of batches, or of any other plain data and typed arrays, that can be compared across threads. */
export function digestOf(value) {
  const hash = createHash('sha256');
  const add = (item) => {
    if (ArrayBuffer.isView(item)) hash.update(item.constructor.name).update(item);
    else if (typeof item !== 'object' || item === null) hash.update(`${item},`);
    else for (const [key, field] of Object.entries(item)) [key, field].forEach(add);
  };
  add(value);
  return hash.digest('hex');
}

export function digestOfFolder(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return digestOf(files.sort().map((name) => [name, readFileSync(join(folder, name))]));
}

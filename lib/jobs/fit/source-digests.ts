// What the shards of one fit must agree on. Stored parts depend on both digests.
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import { fingerprintOfPart, storedFileOf } from '../../sources/file.ts';
import type { Part } from '../../sources/part.ts';
import type { StoredFile } from '../../storage/storage.ts';

/** Every shard can afford to read this much that is not its own. */
const MOST_COMPARED_BYTES = 64 << 20;

const digestOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** Files count by name and size alone, as each machine may have its own copy. */
export function digestSource(parts: readonly Part[], reading: object): string {
  return digestOf([
    parts.map(({ file, sizeBytes, identity }) => [file && basename(file), sizeBytes ?? identity]),
    reading,
  ]);
}

async function checksumOf(file: StoredFile, signal?: AbortSignal): Promise<string> {
  const hash = createHash('sha256');
  for await (const piece of file.stream()) {
    signal?.throwIfAborted();
    hash.update(piece);
  }
  return hash.digest('hex');
}

/** A small source is compared whole. A large one goes by ETags, or by samples and by times, which a copy can keep. */
export async function digestContents(parts: readonly Part[], signal?: AbortSignal): Promise<string> {
  const isSmall = parts.reduce((total, { sizeBytes = 0 }) => total + sizeBytes, 0) <= MOST_COMPARED_BYTES;
  const marks = await mapFewAtOnce(parts, async (part) => {
    signal?.throwIfAborted();
    const file = storedFileOf(part);
    if (file === undefined) return null;
    if (isSmall) return checksumOf(file, signal);
    return file.stamp ? [Math.round(file.stamp.modifiedMs), await fingerprintOfPart(part)] : file.version;
  });
  return digestOf(marks);
}

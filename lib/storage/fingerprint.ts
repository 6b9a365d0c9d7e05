import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import type { StoredFile } from './storage.ts';
import { failing } from './system-error.ts';

/** Changing either number invalidates stored states and parts. A row that grows or shrinks moves every later sample. */
const SAMPLES = 8;
const SAMPLE_BYTES = 4096;

/**
 * A digest of samples from a local file's start to its end, or of all of a small one. It shows most rewrites that keep
 * the size and the time. Any other file has an ETag for that, and gets an empty one.
 */
export async function fingerprintOf({ path, stamp, sizeBytes }: StoredFile): Promise<string> {
  if (stamp === undefined || sizeBytes === undefined) return '';
  const fail = failing('read it', path);
  const sampleBytes = Math.min(SAMPLE_BYTES, sizeBytes);
  const count = Math.min(SAMPLES, Math.ceil(sizeBytes / SAMPLE_BYTES));
  const samples = Buffer.alloc(count * sampleBytes);
  const handle = await open(stamp.path).catch(fail);
  try {
    const reads = Array.from({ length: count }, (_, at) => {
      const position = Math.floor((at * (sizeBytes - sampleBytes)) / Math.max(count - 1, 1));
      return handle.read(samples, at * sampleBytes, sampleBytes, position);
    });
    await Promise.all(reads).catch(fail);
  } finally {
    await handle.close();
  }
  return createHash('sha256').update(samples).digest('base64url').slice(0, 12);
}

// A stored encoder in memory, where it can be changed and then written with every checksum made right.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Folder {
  manifest: Record<string, unknown>;
  files: Map<string, Uint8Array>;
}

const MANIFEST = 'manifest.json';

const checksumOf = (contents: string | Uint8Array): string => createHash('sha256').update(contents).digest('hex');

export function readFolder(path: string): Folder {
  const { sha256: _, ...manifest } = JSON.parse(readFileSync(join(path, MANIFEST), 'utf8'));
  const names = readdirSync(path).filter((name) => name !== MANIFEST);
  return { manifest, files: new Map(names.sort().map((name) => [name, readFileSync(join(path, name))])) };
}

/** Replaces whatever is at `path`. */
export function writeSigned(path: string, { manifest, files }: Folder): void {
  rmSync(path, { recursive: true, force: true });
  mkdirSync(path);
  for (const [name, bytes] of files) writeFileSync(join(path, name), bytes);
  const text = JSON.stringify(manifest, (_, value) => {
    const bytes = files.get(value?.file);
    return bytes ? { ...value, sha256: checksumOf(bytes) } : value;
  });
  writeFileSync(join(path, MANIFEST), JSON.stringify({ ...JSON.parse(text), sha256: checksumOf(text) }));
}

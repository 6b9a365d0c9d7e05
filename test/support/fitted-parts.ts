// Fits that must agree however they were made, and the parts of a sharded one.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fitShard } from 'serrate';
import * as assert from 'uvu/assert';
import { contentsOf, scratchFolder, scratchPath } from './scratch.ts';

export const CPU = { device: 'cpu' };
export const MIB = 2 ** 20;

export const vocabulary = (name, ids, more) => ({
  name,
  kind: 'sparse',
  ids: { method: 'vocabulary', ...ids },
  ...more,
});

export const sha256Of = (bytes) => createHash('sha256').update(bytes).digest('hex');

export async function savedFolder(encoder) {
  const folder = scratchPath('encoder');
  await encoder.save(folder);
  return folder;
}

/** Name → checksum, but the manifest as its text, so that a failure shows what differs. */
export function digestsOf(contents) {
  const digest = ([name, bytes]) => [name, name === 'manifest.json' ? String(bytes) : sha256Of(bytes)];
  return Object.fromEntries(Object.entries(contents).map(digest));
}

export const savedDigests = async (encoder) => digestsOf(contentsOf(await savedFolder(encoder)));

/** Both save the same bytes, and report the same figures. */
export async function assertSameEncoder(actual, expected, what = 'encoder') {
  assert.equal(await savedDigests(actual), await savedDigests(expected), `the files of ${what}`);
  assert.equal(actual.inspect(), expected.inspect(), `the inspection of ${what}`);
}

/** Fits every shard into a new `folder`, at `paths`. `results` is what each call gave. */
export async function fitParts(spec, source, count, options = {}) {
  const folder = scratchFolder();
  const paths = Array.from({ length: count }, (_, index) => join(folder, `part-${index}`));
  const results = [];
  for (const [index, out] of paths.entries())
    results.push(await fitShard(spec, source, { ...options, shard: { index, count }, out }));
  return { folder, paths, results };
}

/** Lets `change` edit a folder's manifest, and gives that a true checksum. */
export function rewriteManifest(folder, change) {
  const path = join(folder, 'manifest.json');
  const { sha256: _, ...manifest } = JSON.parse(readFileSync(path, 'utf8'));
  change(manifest);
  writeFileSync(path, JSON.stringify({ ...manifest, sha256: sha256Of(JSON.stringify(manifest)) }));
}

import { gzipSync } from 'node:zlib';

/** One gzip file that starts a new member at each byte position in `cuts`. */
export function gzipMembers(content, cuts = []) {
  const bytes = Buffer.from(content);
  const bounds = [0, ...cuts.toSorted((a, b) => a - b), Infinity];
  return Buffer.concat(bounds.slice(1).map((end, index) => gzipSync(bytes.subarray(bounds[index], end))));
}

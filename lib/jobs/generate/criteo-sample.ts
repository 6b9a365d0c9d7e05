import { addon } from '../../addon/addon.ts';

/** The embedding table sizes of `cat_0` to `cat_25` in the Criteo 1 TB click logs. */
export const TABLE_SIZES = [
  45833188, 36746, 17245, 7413, 20243, 3, 7114, 1441, 62, 29275261, 1572176, 345138, 10, 2209, 11267, 128, 4, 974, 14,
  48937457, 11316796, 40094537, 452104, 12606, 104, 35,
];
/** Large enough that the cost of a write call vanishes, and small enough to fill in a few milliseconds. */
const CHUNK_BYTES = 1 << 20;

/**
 * Rows shaped like the Criteo click logs, as tab-separated text with no header: a label, 13 heavy-tailed integers and
 * 26 hex ids drawn Zipf(1.05) over the real table sizes. Each chunk holds whole lines, about 1 MiB of them, and is the
 * caller's to keep. A seed always gives the same bytes, and fewer rows give a prefix of more.
 */
export function* criteoSample(options: { rows: number; seed: number }): Generator<Uint8Array> {
  const tableTails = TABLE_SIZES.map((size) => (size + 0.5) ** (-1 / 20));
  const sample = addon().newCriteoSample({ ...options, tableTails });
  for (;;) {
    const chunk = new Uint8Array(CHUNK_BYTES);
    const sizeBytes = addon().writeCriteoSample(sample, chunk);
    if (sizeBytes === 0) return;
    yield chunk.subarray(0, sizeBytes);
  }
}

/** The items in a stable order of their buckets, which are from 0 to `bucketCount` - 1. */
export function countingSort(items: Int32Array, bucketCount: number, bucketOf: (item: number) => number): Int32Array {
  const starts = new Int32Array(bucketCount + 1);
  for (const item of items) starts[bucketOf(item) + 1]++;
  for (let bucket = 0; bucket < bucketCount; bucket++) starts[bucket + 1] += starts[bucket];
  const sorted = new Int32Array(items.length);
  for (const item of items) sorted[starts[bucketOf(item)]++] = item;
  return sorted;
}

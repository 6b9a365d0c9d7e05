/** Enough to hide a remote store's latency, and few descriptors. */
const FILES_AT_ONCE = 16;

/** Results are in the order of the items, and so is the failure that is thrown. */
export async function mapFewAtOnce<T, R>(items: readonly T[], work: (item: T) => R | Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let first = 0; first < items.length; first += FILES_AT_ONCE) {
    for (const result of await Promise.allSettled(items.slice(first, first + FILES_AT_ONCE).map(work))) {
      if (result.status === 'rejected') throw result.reason;
      results.push(result.value);
    }
  }
  return results;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, Key>(items: readonly T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) if (groups.get(keyOf(item))?.push(item) === undefined) groups.set(keyOf(item), [item]);
  return groups;
}

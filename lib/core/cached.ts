/** `derive` runs once for each object, which must not change afterwards. */
export function cached<Key extends object, Value>(derive: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    if (!values.has(key)) values.set(key, derive(key));
    return values.get(key) as Value;
  };
}

const placesIn = cached((items: readonly unknown[]) => new Map(items.map((item, at) => [item, at] as const).reverse()));

/** `indexOf`, for a list that is asked many times and never changes. */
export function placeIn<Item>(items: readonly Item[], item: Item): number {
  return placesIn(items).get(item) ?? -1;
}

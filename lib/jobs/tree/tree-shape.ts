/** The nodes of a tree by ascending code, and so level by level. Node i covers the items [begins[i], ends[i]). */
export interface TreeShape {
  begins: Int32Array;
  ends: Int32Array;
  codes: Float64Array;
  /** -1 for the root. */
  parents: Int32Array;
  levels: Int32Array;
  /** The leaves are the last nodes, from the last item to the first. */
  firstLeaf: number;
}

/** Keeps every code, and every product of a count and a fan-out, exact in a double. */
export const MOST_FAN_OUT = 2 ** 20;

/**
 * Cuts each node's items into `fanOut` even parts, of which the first becomes the last child, and drops the empty ones.
 * A lone item falls in the last part, so it goes down through first children until all leaves are on one level.
 */
export function shapeTree(itemCount: number, fanOut: number): TreeShape {
  let firstLeaf = 0;
  // A level is full until there are more places than items, and only the last has more.
  for (let width = 1; width < itemCount; width *= fanOut) firstLeaf += width;
  const length = firstLeaf + itemCount;
  const [begins, ends, parents, levels] = Array.from({ length: 4 }, () => new Int32Array(length));
  const codes = new Float64Array(length);
  ends[0] = itemCount;
  parents[0] = -1;
  for (let node = 0, child = 1; node < firstLeaf; node++) {
    const size = ends[node] - begins[node];
    for (let end = size; end > 0; child++) {
      const part = Math.floor((end * fanOut - 1) / size);
      ends[child] = begins[node] + end;
      end = Math.floor((part * size) / fanOut);
      begins[child] = begins[node] + end;
      codes[child] = fanOut * codes[node] + fanOut - part;
      parents[child] = node;
      levels[child] = levels[node] + 1;
    }
  }
  return { begins, ends, codes, parents, levels, firstLeaf };
}

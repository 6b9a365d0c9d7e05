// A tree of five items whose every node is known, and the same tree as TorchEasyRec writes it.

export const FIVE_ITEMS = 'item,category,price\n10,a,1\n11,a,3\n12,b,5\n13,b,7\n14,b,9\n';
export const FIVE_OPTIONS = { id: 'item', category: 'category', numeric: ['price'] };

/** As [id, category, price, level, parent, code]. */
export const FIVE_NODES = [
  [15, 'b', 5, 0, null, 0],
  [16, 'b', 7, 1, 15, 1],
  [17, 'a', 2, 1, 15, 2],
  [18, 'b', 8, 2, 16, 3],
  [19, 'b', 5, 2, 16, 4],
  [20, 'a', 3, 2, 17, 5],
  [21, 'a', 1, 2, 17, 6],
  [14, 'b', 9, 3, 18, 7],
  [13, 'b', 7, 3, 18, 8],
  [12, 'b', 5, 3, 19, 9],
  [11, 'a', 3, 3, 20, 11],
  [10, 'a', 1, 3, 21, 13],
];

/** Edges are spelt `from>to`, with spaces between them. */
export function torchEdges(edges) {
  const lines = edges.split(' ').map((edge) => `${edge.replace('>', '\t')}\t1.0\n`);
  return `src_id:int64\tdst_id:int64\tweight:float\n${lines.join('')}`;
}

export const TORCH_NODES = `id:int64\tweight:float\tfeature:string\n-1\t1.0\t-1,15,b,5.0\n${FIVE_NODES.map(
  ([id, category, price, level]) => `${id}\t1.0\t${level},${id},${category},${price}.0\n`,
).join('')}`;
export const UPWARD_EDGES = '14>18 14>16 13>18 13>16 12>19 12>16 11>20 11>17 10>21 10>17';
export const DOWNWARD_EDGES = FIVE_NODES.map(([id, , , , parent]) => `${parent ?? -1}>${id}`).join(' ');

/** An array of cells for each row, with int64s as numbers unless they must stay `exact`. */
export function cellsOf(table, { exact = false } = {}) {
  const plain = (cell) => (typeof cell === 'bigint' && !exact ? Number(cell) : cell);
  const columns = table.schema.names.map((name) => [...table.getChild(name)]);
  return columns[0].map((_, row) => columns.map((column) => plain(column[row])));
}

// Batches of a knowledge graph's edges, with in-batch negatives.
//
//   node examples/edges.mjs fb15k-237-valid.tsv
import { fit } from 'serrate';

const [path] = process.argv.slice(2);
if (path === undefined) throw new Error('Give the path of a file of head, relation and tail.');

const encoder = await fit(
  {
    input: { delimiter: '\t', columns: ['lhs', 'rel', 'rhs'] },
    edges: { tables: [{ name: 'entity' }], relations: { lhs: 'entity', rhs: 'entity' }, negatives: { count: 10 } },
  },
  path,
);
console.log(`embedding rows: ${encoder.tableSizes.entity}\nrelations: ${encoder.tableSizes.relations}`);

const totals = { batches: 0, edges: 0, negatives: 0 };
for await (const batch of encoder.batches(path, { batchSize: 1024, mode: 'train', seed: 1 })) {
  const { rows, sparse, relations, negativeEdges } = batch;
  if (relations === undefined || negativeEdges === undefined) throw new Error('In train mode these edges have both.');
  if (totals.batches === 0) {
    // With one table, the left node of edge e is value 2e, and its right node is the next.
    const nodes = encoder.decode('entity', sparse.values);
    const names = encoder.decode('relations', relations);
    const [left, right] = negativeEdges;
    console.log(`first edge: ${nodes[0]} ${names[0]} ${nodes[1]}`);
    console.log(`first negative: ${nodes[2 * left]} ${names[left]} ${nodes[2 * right + 1]}`);
  }
  totals.batches++;
  totals.edges += rows;
  totals.negatives += negativeEdges.length / 2;
  batch.release();
}
for (const [name, total] of Object.entries(totals)) console.log(`${name}: ${total}`);

// The package in python/, on the batches of samplers and edges.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { plainBatch, sampledBatch, sampledSpecs } from '../support/sampled-batches.ts';
import { writeAll } from '../support/written-files.ts';
import { runPython } from './support/python.ts';

const inRows = (values, rows) =>
  Array.from({ length: rows }, (_, row) =>
    values.slice((row * values.length) / rows, ((row + 1) * values.length) / rows),
  );
const inPairs = (values) => (values === undefined ? null : inRows(values, values.length / 2));

function pythonGroup({ rows, dense, sparse, sequences }) {
  const { keys, stride, values, lengths, weights = null, lengthPerKey } = sparse;
  const pythonSequence = ({ steps, stepLengths = null }) => ({ steps, values: null, step_lengths: stepLengths });
  return {
    rows,
    dense: { keys: dense.keys, length_per_key: dense.lengthPerKey, values: inRows(dense.values, rows) },
    sparse: { keys, stride, values, lengths, weights, length_per_key: lengthPerKey },
    sequences: Object.fromEntries(Object.entries(sequences).map(([name, one]) => [name, pythonSequence(one)])),
  };
}

function pythonBatch(batch) {
  return {
    ...pythonGroup(batch),
    labels: Object.fromEntries(Object.entries(batch.labels).map(([name, values]) => [name, values.map(Number)])),
    sample_weights: batch.sampleWeights,
    kept: null,
    items: batch.items === undefined ? null : pythonGroup(batch.items),
    item_probabilities: batch.itemProbabilities ?? null,
    hard_negative_indices: inPairs(batch.hardNegativeIndices),
    targets_per_row: batch.targetsPerRow ?? null,
    relations: batch.relations ?? null,
    negative_edges: inPairs(batch.negativeEdges),
  };
}

const emptied = (value, key) => {
  if (key === 'rows' || key === 'stride') return 0;
  if (value === null || key === 'keys') return value;
  if (Array.isArray(value)) return [];
  const fields = Object.fromEntries(Object.entries(value).map(([name, field]) => [name, emptied(field, name)]));
  if (key === 'dense') return { ...fields, length_per_key: value.length_per_key };
  return key === 'sparse' ? { ...fields, length_per_key: value.keys.map(() => 0) } : fields;
};

test('NumPy and PyTorch get every array, and a rank with no batch gets them all empty', async () => {
  const batches = await Promise.all(Object.keys(sampledSpecs).map((form) => sampledBatch(form)));
  const files = await Promise.all(batches.map(async (batch) => (await writeAll('x.arrow', [batch])).path));
  const script = `import dataclasses, numpy, serrate, torch
from serrate.torch import FileDataset
def plain(batches, kind):
    [batch] = batches
    return dataclasses.asdict(batch.map(kind.tolist))
def loader(path, rank):
    return torch.utils.data.DataLoader(FileDataset(path, rank=rank, world_size=2), batch_size=None, num_workers=1 - rank)
report([
    [plain(serrate.read_batches(path), numpy.ndarray), *(plain(loader(path, rank), torch.Tensor) for rank in range(2))]
    for path in args
])`;
  const expected = batches.map((batch) => pythonBatch(plainBatch(batch)));
  assert.equal(
    runPython(script, files),
    expected.map((batch) => [batch, batch, emptied(batch)]),
  );
});

test.run();

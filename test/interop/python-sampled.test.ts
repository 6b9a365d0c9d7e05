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
    accidental_hits: inPairs(batch.accidentalHits),
  };
}

test('NumPy and PyTorch get every array', async () => {
  const batches = await Promise.all(Object.keys(sampledSpecs).map((form) => sampledBatch(form)));
  const files = await Promise.all(batches.map(async (batch) => (await writeAll('x.arrow', [batch])).path));
  const script = `import dataclasses, numpy, serrate, torch
from serrate.torch import FileDataset
def plain(batches, kind):
    [batch] = batches
    return dataclasses.asdict(batch.map(kind.tolist))
def loader(path):
    return torch.utils.data.DataLoader(FileDataset(path), batch_size=None, num_workers=1)
report([[plain(serrate.read_batches(path), numpy.ndarray), plain(loader(path), torch.Tensor)] for path in args])`;
  const expected = batches.map((batch) => pythonBatch(plainBatch(batch)));
  assert.equal(
    runPython(script, files),
    expected.map((batch) => [batch, batch]),
  );
});

test.run();

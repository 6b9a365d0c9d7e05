// The SageMaker SDK writes the same bytes for the same ratings: MovieLens's, or made-up ones where those are absent.
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { seededRandom } from '../support/click-log.ts';
import { recordIo, treeOf } from '../support/exports.ts';
import { range } from '../support/numbered-sources.ts';
import { dataPath } from '../support/real-data.ts';
import { identity } from '../support/sampling-specs.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { runExportPython } from './support/export-python.ts';
import { newBucket } from './support/s3-buckets.ts';

/** Writes the ratings under `out`, then a matrix under `matrix`, and gives the ratings' dimension. */
const WRITER = `
import logging
from pathlib import Path
import numpy as np, scipy.sparse
logging.disable(logging.INFO)  # Importing the SDK logs to standard output.
from sagemaker.amazon.common import write_spmatrix_to_sparse_tensor

def write(path, matrix, labels):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        write_spmatrix_to_sparse_tensor(file, matrix, labels.astype("float32"))

splits = {name: np.loadtxt(path, delimiter=",", skiprows=1) for name, path in args["splits"].items()}
customers, products = np.vstack(list(splits.values()))[:, :2].max(axis=0).astype(int) + 1

def write_ratings(name, rows):
    keys = (rows[:, :2].astype(int) + [0, customers]).ravel()
    parts = (np.ones(keys.size, "float32"), keys, np.arange(0, keys.size + 1, 2))
    write(Path(args["out"], name), scipy.sparse.csr_matrix(parts, (len(rows), customers + products)), rows[:, 2])

write_ratings("train/train.protobuf", splits["train"])
write_ratings("validate/validate.protobuf", splits["validate"])
for chunk, start in enumerate(range(0, len(splits["test"]), 10000)):
    write_ratings(f"test/test_{chunk}.protobuf", splits["test"][start:start + 10000])
matrix = np.array(args["vectors"], "float32")
write(Path(args["matrix"], "train.protobuf"), scipy.sparse.csr_matrix(matrix), np.arange(len(matrix)))
report(int(customers + products))`;

function ratingLines() {
  if (process.env.SERRATE_TEST_DATA)
    return readFileSync(dataPath('movielens/ratings.csv'), 'utf8').trim().split(/\r?\n/).slice(1);
  const random = seededRandom(1);
  const upTo = (limit) => 1 + Math.floor(random() * limit);
  return range(50_000).map((at) => [upTo(600), upTo(200_000), upTo(10) / 2, at].join());
}

const lines = ratingLines();
const textOf = (some) => ['userId,movieId,rating,timestamp', ...some, ''].join('\n');
const texts = {
  train: textOf(lines.slice(0, -30_000)),
  validate: textOf(lines.slice(-30_000, -25_000)),
  test: textOf(lines.slice(-25_000)),
};
const eachSplit = (sourceOf) => Object.fromEntries(Object.keys(texts).map((split) => [split, sourceOf(split)]));
const splits = eachSplit((split) => scratchFile(`${split}.csv`, texts[split]));
const columns = { customer: 'userId', product: 'movieId', label: 'rating' };

const [out, matrix] = [scratchFolder(), scratchFolder()];
const vectors = [
  [0.5, 0, 2, 0, -1.5],
  [0, 0, 0, 0, 0],
  [0, 1, 0, 3, 0],
];
const dimension = runExportPython(WRITER, { splits, out, matrix, vectors });
const expected = treeOf(out);

function assertAsTheSdk(result, files) {
  assert.is(result.feature_dim, dimension);
  assert.is(result.train.rows + result.validate.rows + result.test.rows, lines.length);
  assert.equal(
    Object.keys(files).filter((name) => !name.startsWith('encoder/')),
    Object.keys(expected),
  );
  for (const [name, bytes] of Object.entries(expected)) assert.ok(bytes.equals(files[name]), `${name} differs`);
}

test('ratings are byte for byte what the SDK writes, by their columns or by a spec', async () => {
  const spec = { labels: ['rating'], features: [identity('userId'), identity('movieId')] };
  for (const options of [columns, { spec }]) {
    const result = await recordIo({ ...splits, ...options });
    assertAsTheSdk(result, treeOf(result.out));
  }
});

test('and so they are from S3 to S3', async () => {
  const bucket = await newBucket(texts);
  const result = await recordIo({ ...eachSplit(bucket.url), ...columns, out: bucket.url('fm') });
  assertAsTheSdk(result, await bucket.contents('fm/'));
});

test('weights, dense values and a row of zeros are too', async () => {
  const train = scratchFile('rows.csv', 'y,tags,place\n0,2:2|0:0.5,0|-1.5\n1,,0|0\n2,1:1,3|0\n');
  const features = [
    identity('tags', { separator: '|', weighted: true }),
    { name: 'place', kind: 'dense', separator: '|', width: 2 },
  ];
  const result = await recordIo({ train, spec: { labels: ['y'], features } });
  assert.is(readFileSync(result.train.files[0], 'hex'), treeOf(matrix)['train.protobuf'].toString('hex'));
});

test.run();

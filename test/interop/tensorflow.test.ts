// TensorFlow reads the records, knowing nothing of them but the exported schema.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { presets } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { parquetOf } from '../support/columnar-files.ts';
import { tfRecords } from '../support/exports.ts';
import { range } from '../support/numbered-sources.ts';
import { OUTBRAIN_FLOATS, OUTBRAIN_IDS, outbrainData } from '../support/outbrain.ts';
import { scratchFile } from '../support/scratch.ts';
import { shapesColumns, shapesFile, shapesSpec } from '../support/written-files.ts';
import { runExportPython } from './support/export-python.ts';

/** Gives each split of each export as name → rows. A row is a list, and an int64 is text. */
const READER = `
from pathlib import Path
import tensorflow as tf
from google.protobuf import text_format
from tensorflow_metadata.proto.v0 import schema_pb2

TYPES = {schema_pb2.INT: tf.int64, schema_pb2.FLOAT: tf.float32}

def feature_of(feature, rows):
    if not feature.HasField("shape"):
        return tf.io.VarLenFeature(TYPES[feature.type])
    assert feature.presence.min_fraction == 1
    shape = [dim.size for dim in feature.shape.dim]
    return tf.io.FixedLenFeature([rows, *shape[1:]] if rows else shape, TYPES[feature.type])

def rows_of(tensor):
    if isinstance(tensor, tf.SparseTensor):
        tensor = tensor.values[None]
    return (tensor.numpy().astype(str) if tensor.dtype == tf.int64 else tensor.numpy()).tolist()

def read_split(schema, split):
    columns = {feature.name: [] for feature in schema.feature}
    for files, rows in [(split["files"], None), (split["remainderFiles"], split["remainderRows"])]:
        spec = {feature.name: feature_of(feature, rows) for feature in schema.feature}
        for file in files:
            for record in tf.data.TFRecordDataset(file, "GZIP" if file.endswith(".gz") else ""):
                assert set(tf.train.Example.FromString(record.numpy()).features.feature) == set(spec)
                for name, tensor in tf.io.parse_single_example(record, spec).items():
                    columns[name] += rows_of(tensor)
    return columns

def read_export(export):
    schema = text_format.Parse(Path(export["schema"]).read_text("utf8"), schema_pb2.Schema())
    return {split: read_split(schema, export[split]) for split in ["train", "eval"] if split in export}

report({name: read_export(export) for name, export in args.items()})`;

const ODD_NAME = 'é "a/b\\';
/** Enough for a gzip file to have several members. */
const TRAIN_ROWS = 150_001;
const typedRows = range(TRAIN_ROWS).map((at) => ({
  id: BigInt.asIntN(64, BigInt(at) * 0x9e3779b97f4a7c15n),
  flag: at % 2,
  [ODD_NAME]: Math.fround((at - 50) / 3),
}));
const typedFile = (rows) =>
  scratchFile(
    'rows.parquet',
    parquetOf(tableOf({ id: 'int64', flag: 'bool', [ODD_NAME]: 'float32' }, rows), { groupRows: 30_000 }),
  );
const typed = { train: typedFile(typedRows), eval: typedFile(typedRows.slice(0, 5000)) };
const outbrain = outbrainData(1000);

const exported = {
  plain: await tfRecords(typed),
  gzip: await tfRecords({ ...typed, gzip: true, parts: 1 }),
  lists: await tfRecords({ train: shapesFile, spec: shapesSpec, prebatch: 1, gzip: true }),
  wide: await tfRecords({ train: shapesFile, spec: { features: [shapesSpec.features[1]] }, prebatch: 2 }),
  outbrain: await tfRecords({
    train: scratchFile('a.parquet', outbrain.parquet),
    spec: presets.outbrain(),
    prebatch: 64,
  }),
};
const read = runExportPython(READER, exported);

/** Compares as text, since a difference between such long lists takes minutes to print. */
function assertColumn(actual, rows, column, convert) {
  assert.is(actual.length, rows.length, column);
  assert.ok(JSON.stringify(actual) === JSON.stringify(rows.map((row) => [convert(row[column])])), `${column} differs`);
}

for (const form of ['plain', 'gzip']) {
  test(`every row of ${form} records comes back, counting the remainder`, () => {
    for (const [split, rows] of Object.entries({ train: typedRows, eval: typedRows.slice(0, 5000) })) {
      assert.is(exported[form][split].remainderRows, rows.length % 4096);
      for (const [column, convert] of Object.entries({ id: String, flag: String, [ODD_NAME]: Number }))
        assertColumn(read[form][split][column], rows, column, convert);
    }
  });
}

test('that gzip file has several members', () => {
  const bytes = readFileSync(exported.gzip.train.files[0]);
  const lastMemberBytes = bytes.readUInt32LE(bytes.length - 4);
  assert.ok(lastMemberBytes < gunzipSync(bytes).length);
});

test('lists, weights and sequences come back a row a record', () => {
  const expected = Object.entries({ ...shapesColumns, carts_step_lengths: [[2, 1], [], [1]] });
  const asText = (columns) => Object.fromEntries(columns.map(([name, rows]) => [name, rows.map(String)]));
  assert.equal(asText(Object.entries(read.lists.train)), asText(expected));
});

test('a wide feature comes back row by row', () => {
  assert.equal(read.wide.train, { place: shapesColumns.place });
});

test('the Outbrain columns come back under their new names', () => {
  const { train } = read.outbrain;
  assert.equal(Object.keys(train), Object.keys({ ...OUTBRAIN_IDS, ...OUTBRAIN_FLOATS }).sort());
  for (const [name, column] of Object.entries(OUTBRAIN_IDS)) assertColumn(train[name], outbrain.rows, column, String);
  for (const [name, column] of Object.entries(OUTBRAIN_FLOATS))
    assertColumn(train[name], outbrain.rows, column, Math.fround);
});

test.run();

// Parquet and Arrow IPC from other writers, with pyarrow as the oracle.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DataType, tableFromIPC } from 'apache-arrow';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable } from '../support/click-log.ts';
import { batchesFrom, ipcOf, keptOf } from '../support/columnar-files.ts';
import { runProgram } from '../support/processes.ts';
import { dataPath, testWithData } from '../support/real-data.ts';
import { contentsOf, scratchFile, scratchFolder } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';

function runPython(script, ...args) {
  const imports = 'import os, sys, pyarrow as pa, pyarrow.feather as feather, pyarrow.parquet as pq';
  const { status, stderr } = runProgram([process.env.SERRATE_PYTHON, '-c', `${imports}\n${script}`, ...args]);
  assert.is(status, 0, stderr);
}

/** As arrays and scalars, which can be compared. */
function plain(value) {
  if (value === null || typeof value !== 'object') return typeof value === 'bigint' ? `${value}n` : value;
  return [...value].map(plain);
}

const isFeature = (type, depth = 0) =>
  DataType.isList(type)
    ? depth === 0 && isFeature(type.children[0].type, 1)
    : [DataType.isInt, DataType.isUtf8, DataType.isBinary, DataType.isFloat, DataType.isNull].some((is) => is(type));

function featureOf({ name, type }) {
  const isList = DataType.isList(type);
  if (DataType.isFloat(type)) return { name, kind: 'dense' };
  return { name, kind: 'sparse', ids: { method: 'hash', buckets: 2 ** 31 - 1 }, ...(isList && { fill: '' }) };
}

testWithData('every public Parquet file gives the values that pyarrow reads', async () => {
  const folder = dataPath('parquet');
  const names = readdirSync(folder).filter((name) => name.endsWith('.parquet'));
  assert.ok(names.length > 0);
  const out = scratchFolder();
  runPython(
    `
for name in sys.argv[3:]:
    table = pq.read_table(os.path.join(sys.argv[1], name))
    feather.write_feather(table, os.path.join(sys.argv[2], name), compression="uncompressed")`,
    folder,
    out,
    ...names,
  );
  const oracles = contentsOf(out);
  for (const name of names) {
    const table = tableFromIPC(new Uint8Array(oracles[name]));
    const { fields } = table.schema;
    const spec = { features: fields.filter(({ type }) => isFeature(type)).map(featureOf) };
    const batches = await batchesFrom(spec, join(folder, name), { keep: 'all' });
    assert.equal(batches[0].kept.schema.names, table.schema.names, name);
    for (const field of fields) {
      const expected = [...table.getChild(field.name)].map(plain);
      assert.equal(keptOf(batches, field.name).map(plain), expected, `${name}, column ${field.name}`);
    }
    assertBatches(await batchesFrom(spec, join(folder, name)), await batchesFrom(spec, table), name);
  }
});

test('Parquet and Arrow IPC read in every form that pyarrow writes', async () => {
  const table = clickTable(clickRows(20_000));
  const out = scratchFolder();
  runPython(
    `
table = pa.ipc.open_file(sys.argv[1]).read_all()
os.chdir(sys.argv[2])
coded = table.set_column(3, "user", table["user"].dictionary_encode())
views = table.set_column(4, "url", table["url"].cast(pa.string_view()))
pq.write_table(table, "default")
pq.write_table(table, "small-groups", row_group_size=999, compression="zstd", data_page_version="2.0")
pq.write_table(table, "full-dictionary", dictionary_pagesize_limit=1000, data_page_size=1000, write_page_index=True)
pq.write_table(table, "plain", use_dictionary=False, store_schema=False, write_page_checksum=True)
pq.write_table(coded, "coded", row_group_size=7000)
pq.write_table(views, "views")
pq.write_table(table.append_column("other", pa.array([[1]] * len(table), pa.list_view(pa.int8()))), "list-view")
feather.write_feather(table, "feather-default")
feather.write_feather(views, "feather-views", compression="uncompressed", chunksize=3000)
feather.write_feather(coded, "feather-coded", chunksize=3000)
for name, deltas in [("deltas", True), ("replacements", False)]:
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=deltas, compression="lz4")
    with pa.ipc.new_stream(name, coded.schema, options=options) as writer:
        for start in range(0, len(table), 3000):
            users = table["user"].slice(0, start + 3000).combine_chunks().dictionary_encode().slice(start)
            writer.write(table.slice(start, 3000).set_column(3, "user", users))`,
    scratchFile('clicks.arrow', ipcOf(table, 'file')),
    out,
  );
  const encoder = await fit(clickSpec, table);
  const names = readdirSync(out);
  assert.is(names.length, 12);
  for (const name of names) {
    for (const options of [{}, { shard: { index: 0, count: 1 } }]) {
      const [actual, expected] = [join(out, name), table].map((source) => collect(encoder.batches(source, options)));
      assertBatches(await actual, await expected, name);
    }
  }
});

test('a row group too large to decode at once reads in order', async () => {
  const [file, rows, width] = [scratchFile('lists.parquet', ''), 100_000, 100];
  runPython(
    `
import numpy as np
values = np.arange(${rows * width}, dtype=np.int32) // ${width}
pq.write_table(pa.table({"x": pa.ListArray.from_arrays(np.arange(${rows + 1}) * ${width}, values)}), sys.argv[1])`,
    file,
  );
  let seen = 0;
  for (const { sparse } of await batchesFrom(sparseSpec({ ids: { method: 'identity' } }), file)) {
    assert.ok(sparse.values.every((value, at) => value === Math.floor((seen + at) / width)));
    seen += sparse.values.length;
  }
  assert.is(seen, rows * width);
});

test.run();

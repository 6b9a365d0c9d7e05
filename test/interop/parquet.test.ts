// Parquet and Arrow IPC from other writers, with pyarrow as the oracle.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DataType, Type, tableFromIPC } from 'apache-arrow';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable } from '../support/click-log.ts';
import { batchesFrom, ipcOf } from '../support/columnar-files.ts';
import { runProgram } from '../support/processes.ts';
import { dataPath, testWithData } from '../support/real-data.ts';
import { assertRefused } from '../support/refusals.ts';
import { contentsOf, scratchFile, scratchFolder } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';

function runPython(script, ...args) {
  const imports = 'import os, sys, pyarrow as pa, pyarrow.feather as feather, pyarrow.parquet as pq';
  const { status, stderr } = runProgram([process.env.SERRATE_PYTHON, '-c', `${imports}\n${script}`, ...args]);
  assert.is(status, 0, stderr);
}

const FILES_SCRIPT = fileURLToPath(new URL('support/parquet_files.py', import.meta.url));

function runFilesScript(...args) {
  const { status, stderr } = runProgram([process.env.SERRATE_PYTHON, FILES_SCRIPT, ...args]);
  assert.is(status, 0, stderr);
}

/** One for every column and struct field that a feature can read. Fractions are not keys, so they are numbers. */
function featuresOf({ name, type: given }, lists = 0) {
  const type = given.dictionary ?? given;
  if (DataType.isStruct(type))
    return type.children.flatMap((child) => featuresOf({ name: `${name}.${child.name}`, type: child.type }, lists));
  const ids = { method: 'hash', buckets: 2 ** 31 - 1 };
  if (DataType.isMap(type)) {
    const holdsWeights = lists === 0 && DataType.isFloat(type.children[0].type.children[1].type);
    return holdsWeights ? [{ name, kind: 'sparse', weighted: true, ids }] : [];
  }
  if (type.children?.length)
    return lists < 2 ? featuresOf({ name: `${name}[]`, type: type.children[0].type }, lists + 1) : [];
  const column = name.replace(/(\[\])+$/, '');
  if (DataType.isInterval(type)) return [];
  const isKey = ![Type.Float, Type.Timestamp, Type.Time, Type.Duration].includes(type.typeId) && !(type.scale > 0);
  if (!isKey) return lists === 0 ? [{ name: column, kind: 'dense', clip: { min: -1e38, max: 1e38 } }] : [];
  return [{ name: column, kind: 'sparse', ids, fill: 'none', ...(lists === 2 && { sequence: {} }) }];
}

/** pyarrow reads each file, and compares that with what Serrate kept. Both must give the same batches. */
async function assertAgreesWithPyarrow(folder) {
  const [oracles, kept] = [scratchFolder(), scratchFolder()];
  runFilesScript('read', folder, oracles);
  const files = Object.entries(contentsOf(oracles));
  for (const [name, bytes] of files) {
    const table = tableFromIPC(new Uint8Array(bytes));
    const spec = { features: table.schema.fields.flatMap((field) => featuresOf(field)) };
    const [batch, ...others] = await batchesFrom(spec, join(folder, name), { keep: 'all', batchSize: 100_000 });
    assert.equal(others, []);
    writeFileSync(join(kept, name), ipcOf(batch.kept, 'file'));
    assertBatches(await batchesFrom(spec, join(folder, name)), await batchesFrom(spec, table), name);
  }
  runFilesScript('compare', folder, kept);
  return files.length;
}

testWithData('every public Parquet file gives the values that pyarrow reads', async () => {
  assert.ok((await assertAgreesWithPyarrow(dataPath('parquet'))) > 0);
});

test('every type, codec, encoding and nesting of pyarrow, Polars and DuckDB gives the values that pyarrow reads', async () => {
  const folder = scratchFolder();
  runFilesScript('write', folder, process.env.SERRATE_TEST_SEED ?? '1');
  assert.is(
    await assertAgreesWithPyarrow(folder),
    readdirSync(folder).filter((name) => name.endsWith('.parquet')).length,
  );
});

test('a flipped bit in a page that pyarrow gave a checksum is an error', async () => {
  const file = scratchFile('x.parquet', '');
  const options = 'compression="none", use_dictionary=False, write_statistics=False, write_page_checksum=True';
  runPython(`pq.write_table(pa.table({"x": [1.5, 2.25]}), sys.argv[1], ${options})`, file);
  assert.equal(denseOf(await batchesFrom(denseSpec(), file), 'x'), [1.5, 2.25]);
  const bytes = readFileSync(file);
  bytes[bytes.indexOf(Buffer.from(Float64Array.of(2.25).buffer)) + 7] ^= 1;
  writeFileSync(file, bytes);
  await assertRefused(() => batchesFrom(denseSpec(), file), {
    code: 'BAD_DATA',
    file,
    column: 'x',
    words: ['checksum'],
  });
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

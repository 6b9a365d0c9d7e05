// pyarrow, Polars and DuckDB read the rows that we write, as they read the same rows from pyarrow's writer.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { tableFromArrays, tableFromIPC } from 'apache-arrow';
import { createEncoder, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { scratchPath } from '../support/scratch.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { writeAll } from '../support/written-files.ts';
import { runPython } from './support/python.ts';

const IMPORTS = `sys.path.append(${JSON.stringify(fileURLToPath(new URL('support', import.meta.url)))})
import duckdb, numpy as np, polars as pl, pyarrow as pa, pyarrow.csv, pyarrow.json, pyarrow.parquet as pq
from seeded_columns import LEAVES, SeededColumns, stored_type
seeded = SeededColumns(${Number(process.env.SERRATE_TEST_SEED ?? 1)})
duck = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
`;

/** Saves each of the lists of columns that `source` defines, in `tables`, as an Arrow file. Gives their paths. */
function arrowFiles(source) {
  const script = `${IMPORTS}${source}
for name, columns in tables.items():
    table = pa.table({f"c{at}": column for at, column in enumerate(columns)})
    with pa.ipc.new_file(args["stem"] + name, table.schema) as writer: writer.write(table)
report({name: args["stem"] + name for name in tables})`;
  return runPython(script, { stem: scratchPath('given-') });
}

const files = arrowFiles(`numbers = np.random.default_rng(1)
LONG = 140_000
tables = {
    "flat": [seeded.column(kind, 600, nulls, distinct) for kind in LEAVES for nulls, distinct in [(0, 3), (0, 2000), (0.3, 40), (1, 1)]],
    "nested": [seeded.column(seeded.nest(kind, depth), 200, nulls, 50) for kind in LEAVES[1:] for depth, nulls in [(1, 0), (1, 0.2), (2, 0.2), (4, 0.1)]],
    "long": [
        *(pa.array(numbers.integers(-5, 2**bits, LONG)) for bits in (0, 3, 9, 16, 40)),
        pa.array((numbers.zipf(1.1, LONG) % 2**30).astype(np.int32)),
        pa.array(np.arange(LONG) // 100 % 50 / 8),
        pa.array(numbers.random(LONG, np.float32)),
        pa.array([None if row % 1000 == 0 else f"https://example.org/{row}/" * 3 for row in range(LONG)]),
        seeded.column(pa.bool_(), LONG, 0.1, 9),
        seeded.column(pa.list_(pa.int32()), LONG, 0, 20_000),
        seeded.column(pa.list_(pa.list_(pa.string())), LONG, 0.1, 300),
    ],
    "wide": [pa.array([list(range(100_000)), [], None, [7]]), pa.array(["x" * 3_000_000, "", "y" * 1_500_000, None])],
    "rare": [seeded.column(kind, 300, 0.2, 100) for kind in (pa.decimal32(9, 2), pa.decimal64(18, 0), pa.decimal256(76, 10), pa.decimal256(20, 1), pa.list_(pa.null()))],
    "floats": [pa.array(cells * 20, kind) for cells in ([1, float("nan"), -3], [0.0, 0.0, 0.0]) for kind in (pa.float32(), pa.float64())],
    "text": [seeded.column(kind, 3000, 0 if kind == pa.int64() else 0.1, 500) for kind in (pa.int64(), pa.int32(), pa.float32(), pa.float64(), pa.bool_(), pa.string())],
}`);

/** In two writes, the second of which is a slice. */
async function written(name, format = 'parquet') {
  const table = tableFromIPC(readFileSync(files[name]));
  const { path } = await writeAll(`${name}.${format}`, [table.slice(0, 3), table.slice(3)], { escapeFormulas: false });
  return { path, given: files[name] };
}

const OPEN = `${IMPORTS}path = args["path"]
given = pa.ipc.open_file(args["given"]).read_all()
def stored(column): return column if stored_type(column.type) == column.type else column.cast(stored_type(column.type))
given = pa.table([stored(column) for column in given.columns], given.column_names)
theirs = path + ".theirs"
pq.write_table(given, theirs, row_group_size=131072)
def differing(a, b): return [str(given[name].type) for name in given.column_names if not a[name].equals(b[name])]
`;

const COMPARE = `${OPEN}ours = pq.read_table(path, page_checksum_verification=True)
ours.validate(full=True)
def statistics(file):
    footer = pq.read_metadata(file)
    chunks = [footer.row_group(group).column(at) for group in range(footer.num_row_groups) for at in range(footer.num_columns)]
    def ends(own): return None if own.logical_type.type == "DECIMAL" or not own.has_min_max else (own.min_raw, own.max_raw)
    def decimal_ends(own): return (own.min, own.max) if own.logical_type.type == "DECIMAL" and own.has_min_max else None
    # Within lists, pyarrow leaves the nulls and empty lists of some levels uncounted.
    def nulls(chunk): return ".list." in chunk.path_in_schema or ".key_value." in chunk.path_in_schema or chunk.statistics.null_count
    return [chunk.statistics and (nulls(chunk), ends(chunk.statistics), decimal_ends(chunk.statistics)) for chunk in chunks]
found = {
    "pyarrow": differing(ours, given),
    "statistics": [str(pair) for pair in zip(statistics(path), statistics(theirs), strict=True) if pair[1] and pair[0] != pair[1]],
}
if args["isCommon"]:
    frames = [pl.read_parquet(file) for file in (path, theirs)]
    found["polars"] = [name for name in given.column_names if not frames[0][name].equals(frames[1][name], check_dtypes=True)]
found["duckdb"] = differing(*(duck.read_parquet(file).to_arrow_table() for file in (path, theirs)))
report({reader: names for reader, names in found.items() if names})`;

for (const name of ['flat', 'nested', 'long', 'wide', 'rare']) {
  test(`Parquet of ${name} columns has the given types, values and statistics`, async () => {
    assert.equal(runPython(COMPARE, { ...(await written(name)), isCommon: name !== 'rare' }), {});
  });
}

test('Serrate reads back what it wrote', async () => {
  const encoder = await createEncoder(denseSpec());
  for (const name of ['flat', 'nested', 'long', 'wide', 'rare']) {
    const table = tableFromIPC(readFileSync(files[name]));
    const { path } = await writeAll('there.parquet', [[table, { x: new Int32Array(table.numRows) }]]);
    const back = await openWriter(scratchPath('back.parquet'));
    for await (const batch of encoder.batches(path, { keep: 'all' })) await back.write(batch.kept);
    assert.ok(readFileSync((await back.close()).files[0]).equals(readFileSync(path)), name);
  }
});

test('the bounds of floats hide neither NaN nor a zero from a filter', async () => {
  const script = `${IMPORTS}group = pq.read_metadata(args["path"]).row_group(0)
ends = [own.has_min_max and [str(own.min), str(own.max)] for own in (group.column(at).statistics for at in range(4))]
report([ends, duck.read_parquet(args["path"]).filter("c0 > 5").count("*").fetchone()[0]])`;
  assert.equal(runPython(script, await written('floats')), [[false, false, ['-0.0', '0.0'], ['-0.0', '0.0']], 20]);
});

test('a page with a changed byte fails its checksum', async () => {
  const script = `${IMPORTS}stored = bytearray(open(args["path"], "rb").read())
stored[3 + pq.read_metadata(args["path"]).row_group(0).column(0).total_compressed_size] ^= 1
try: report(pq.read_table(pa.BufferReader(stored), page_checksum_verification=True).num_rows)
except OSError as error: report(str(error))`;
  assert.match(runPython(script, await written('text')), /CRC checksum/);
});

test('kept seconds and dates in milliseconds are times to every reader, at any depth', async () => {
  const { times } = arrowFiles(`tables = {"times": [
    pa.array([7]),
    pa.array([1_700_000_000], pa.timestamp("s")),
    pa.array([-86_400_000], pa.date64()),
    pa.array([3661], pa.time32("s")),
    pa.array([[60]], pa.list_(pa.timestamp("s"))),
]}`);
  const encoder = await createEncoder(sparseSpec({ column: 'c0', ids: { method: 'identity' } }));
  const writer = await openWriter(scratchPath('kept.parquet'));
  for await (const batch of encoder.batches(times, { keep: ['c1', 'c2', 'c3', 'c4'] })) await writer.write(batch.kept);
  const script = `${IMPORTS}path = args["files"][0]
rows = [pq.read_table(path).to_pylist()[0].values(), pl.read_parquet(path).row(0), duck.read_parquet(path).fetchone()]
report([[str(cell[0] if isinstance(cell, list) else cell) for cell in row] for row in rows])`;
  const row = ['2023-11-14 22:13:20', '1969-12-31', '01:01:01', '1970-01-01 00:01:00'];
  assert.equal(runPython(script, await writer.close()), [row, row, row]);
});

test('the parts of a filled list feature are one dataset to every reader', async () => {
  const { lists } = arrowFiles('tables = {"lists": [pa.array([[1], [2, 3]])]}');
  const encoder = await createEncoder(sparseSpec({ column: 'c0', fill: 0, ids: { method: 'identity' } }));
  const path = scratchPath('parts');
  for (const index of [0, 1, 2]) {
    const shard = { index, count: 3 };
    const writer = await openWriter(path, { format: 'parquet', shard });
    for await (const batch of encoder.batches(lists, { mode: 'predict', shard })) await writer.write(batch);
    await writer.close();
  }
  const script = `${IMPORTS}parts = args["path"] + "/*.parquet"
tables = [pq.read_table(args["path"]), pl.read_parquet(parts).to_arrow(), duck.read_parquet(parts).to_arrow_table()]
report([sorted(table["x"].to_pylist()) for table in tables])`;
  assert.equal(runPython(script, { path }), new Array(3).fill([[1], [2, 3]]));
});

test('CSV has the given values, and tells null from empty text', async () => {
  const script = `${OPEN}options = pa.csv.ConvertOptions(column_types=given.schema, strings_can_be_null=True, quoted_strings_can_be_null=False)
tables = [
    pa.csv.read_csv(path, parse_options=pa.csv.ParseOptions(newlines_in_values=True), convert_options=options),
    pl.read_csv(path, schema=pl.from_arrow(given).schema).to_arrow(),
    duck.read_csv(path, dtype=duck.from_arrow(given).types, allow_quoted_nulls=False).to_arrow_table(),
]
report([differing(table.cast(given.schema), given) for table in tables])`;
  assert.equal(runPython(script, await written('text', 'csv')), [[], [], []]);
});

test('JSON Lines has the given values', async () => {
  const script = `${OPEN}tables = [
    pa.json.read_json(path),
    pl.read_ndjson(path).to_arrow(),
    duck.read_json(path).to_arrow_table(),
]
report([differing(table.cast(given.schema), given) for table in tables])`;
  assert.equal(runPython(script, await written('text', 'jsonl')), [[], [], []]);
});

test("a column with no name, as pandas' index has in CSV, is read from Parquet", async () => {
  const { path } = await writeAll('nameless.parquet', [tableFromArrays({ '': Int32Array.of(7) })]);
  const script = `${IMPORTS}report([pl.read_parquet(args["path"]).to_dicts(), pq.read_table(args["path"]).to_pylist()])`;
  assert.equal(runPython(script, { path }), [[{ '': 7 }], [{ '': 7 }]]);
});

test.run();

// pyarrow reads what the writers write.
import { readFileSync } from 'node:fs';
import { tableFromArrays, tableFromIPC } from 'apache-arrow';
import { openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseJsonLines } from '../support/processes.ts';
import { scratchPath } from '../support/scratch.ts';
import { shapesColumns, shapesNotes, writeAll, writeShapes } from '../support/written-files.ts';
import { runPython } from './support/python.ts';

const IMPORTS = 'import numpy as np, pyarrow as pa, pyarrow.csv, pyarrow.parquet as pq\n';

/** Three rows of each kind of type. The tests drop the first, so that every column is a slice. */
const typesFile = scratchPath('types.arrow');
runPython(
  `${IMPORTS}from decimal import Decimal
def column(value, kind): return pa.array([value, None, value], kind)
table = pa.table({
    "bool": column(True, pa.bool_()),
    "uint64": column(2**64 - 1, pa.uint64()),
    "half": column(1.5, pa.float32()).cast(pa.float16()),
    "large": column("é", pa.large_string()),
    "view": pa.array(["other", None, "longer than twelve bytes"], pa.string_view()),
    "bytes": column(b"\\x00\\xff", pa.binary()),
    "fixed": column(b"ab", pa.binary(2)),
    "decimal": column(Decimal("-0.05"), pa.decimal128(9, 2)),
    "date": column(19000, pa.date32()),
    "stamp": column(1700000000123456789, pa.timestamp("ns", "UTC")),
    "coded": column(-1, pa.timestamp("ms")).dictionary_encode(),
    "duration": column(5, pa.duration("ms")),
    "list": column(["a", None], pa.list_(pa.dictionary(pa.int8(), pa.string()))),
    "long": column([1], pa.large_list(pa.int8())),
    "pair": column([1, 2], pa.list_(pa.int16(), 2)),
    "map": column([("k", 1)], pa.map_(pa.string(), pa.int32())),
    "struct": column({"a": 1}, pa.struct([("a", pa.int32())])),
    "null": pa.nulls(3),
})
with pa.ipc.new_file(args["path"], table.schema) as writer: writer.write(table)
report(None)`,
  { path: typesFile },
);
const typesTable = () => tableFromIPC(readFileSync(typesFile)).slice(1);

test('encoded rows in Parquet have these types and values', async () => {
  const [columns, types] = runPython(
    `${IMPORTS}table = pq.read_table(args["path"])
report([table.to_pydict(), [str(table[name].type) for name in ["price", "user", "carts", "click"]]])`,
    await writeShapes('rows.parquet', { keep: ['note'] }),
  );
  assert.equal(columns, { ...shapesColumns, note: shapesNotes });
  assert.equal(types, ['float', 'int32', 'list<item: list<item: int32>>', 'int32']);
});

test('encoded rows in CSV have the same values', async () => {
  const columns = runPython(
    `${IMPORTS}columns = pa.csv.read_csv(args["path"]).to_pydict()
def parsed(cell): return json.loads(cell) if str(cell).startswith("[") else cell
report({name: [parsed(cell) for cell in cells] for name, cells in columns.items()})`,
    await writeShapes('rows.csv', { keep: ['note'] }),
  );
  assert.equal(columns, { ...shapesColumns, note: ["'=1+1", ...shapesNotes.slice(1)] });
});

test('float32 in CSV is read back to the bit', async () => {
  const stride = 21_391;
  const bits = Uint32Array.from({ length: 100_000 }, (_, at) => at * stride);
  const { path } = await writeAll('floats.csv', [tableFromArrays({ x: new Float32Array(bits.buffer), bits })]);
  const script = `${IMPORTS}options = pa.csv.ConvertOptions(column_types={"x": pa.float32()})
table = pa.csv.read_csv(args["path"], convert_options=options)
report(int((table["x"].to_numpy().view(np.uint32) == table["bits"].to_numpy()).sum()))`;
  assert.is(runPython(script, { path }), bits.length);
});

for (const [name, read] of Object.entries({
  'types.parquet': 'pq.read_table(args["path"])',
  'types.arrow': 'pa.ipc.open_file(args["path"]).read_all()',
  'types.arrows': 'pa.ipc.open_stream(args["path"]).read_all()',
})) {
  test(`every type passes through ${name}`, async () => {
    const { path } = await writeAll(name, [typesTable(), typesTable()]);
    const script = `${IMPORTS}given = pa.concat_tables([pa.ipc.open_file(args["given"]).read_all().slice(1)] * 2)
written = ${read}
written.validate(full=True)
def cells(column): return (column.cast(pa.int64()) if column.type == pa.timestamp("ns", "UTC") else column).to_pylist()
report([name for name in given.column_names if cells(given[name]) != cells(written[name])])`;
    assert.equal(runPython(script, { path, given: typesFile }), []);
  });
}

test('every type has an exact spelling in text', async () => {
  const [nulls, values] = parseJsonLines(readFileSync((await writeAll('types.jsonl', [typesTable()])).path, 'utf8'));
  assert.equal([...new Set(Object.values(nulls))], [null]);
  assert.equal(values, {
    bool: true,
    uint64: '18446744073709551615',
    half: 1.5,
    large: 'é',
    view: 'longer than twelve bytes',
    bytes: '00ff',
    fixed: '6162',
    decimal: '-0.05',
    date: '2022-01-08',
    stamp: '2023-11-14T22:13:20.123456789Z',
    coded: '1969-12-31T23:59:59.999',
    duration: '5',
    list: ['a', null],
    long: [1],
    pair: [1, 2],
    map: [{ key: 'k', value: 1 }],
    struct: { a: 1 },
    null: null,
  });
});

test("the ranks' parts are one dataset, even where a rank had no rows", async () => {
  const path = scratchPath('out');
  for (const [index, x] of [[], [1, 2], [3]].entries()) {
    const writer = await openWriter(path, { format: 'parquet', shard: { index, count: 3 } });
    await writer.write(tableFromArrays({ x: Int32Array.from(x) }));
    await writer.close();
  }
  assert.equal(runPython(`${IMPORTS}report(pq.read_table(args["path"]).to_pydict())`, { path }), { x: [1, 2, 3] });
});

test('a Parquet file with no writes has no rows', async () => {
  assert.is(runPython(`${IMPORTS}report(pq.read_table(args["path"]).num_rows)`, await writeAll('none.parquet', [])), 0);
});

test.run();

// JSON Lines as other programs write it.
import { fit } from 'serrate';
import { test } from 'uvu';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { scratchFolder } from '../support/scratch.ts';
import { runPython } from './support/python.ts';

const WRITE_FILES = `
import duckdb, polars as pl, pyarrow as pa, pyarrow.parquet as pq
rows = [{
    "click": at % 2 == 0,
    "user": None if at % 7 == 0 else {"id": 2**62 + at % 50, "city": ["Köln", 'a "b"/c', "😀\\\\n", None][at % 4]},
    "price": [at / 8, 1e-7, 3e21, None, float("nan")][at % 5],
    "shop": float(at % 9) * 1e7,
    "recent": [{"id": f"i{step}", "tags": [step, at % 3][: step % 3]} for step in range(at % 4)],
} for at in range(3000)]
table = pa.Table.from_pylist(rows)
pq.write_table(table, args["folder"] + "/parquet")
with open(args["folder"] + "/json", "w") as file:
    file.writelines(json.dumps(row) + "\\n" for row in rows)
pl.from_arrow(table).write_ndjson(args["folder"] + "/polars")
database = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
database.register("rows", table)
database.execute(f"COPY rows TO '{args['folder']}/duckdb' (FORMAT json, COMPRESSION zstd)")
report(None)
`;
const SPEC = {
  labels: ['click'],
  features: [
    ...['user.id', 'user.city', 'shop'].map((name) => ({ name, kind: 'sparse' })),
    ...['recent[].id', 'recent[].tags'].map((name) => ({ name, kind: 'sparse', sequence: {} })),
    { name: 'price', kind: 'dense' },
  ],
};

test("the files of Python's json, Polars and DuckDB give the batches of the same rows in Parquet", async () => {
  const folder = scratchFolder();
  runPython(WRITE_FILES, { folder });
  const batchesOf = async (name) => collect((await fit(SPEC, `${folder}/${name}`)).batches(`${folder}/${name}`));
  const expected = await batchesOf('parquet');
  for (const name of ['json', 'polars', 'duckdb']) assertBatches(await batchesOf(name), expected, name);
});

test.run();

// Types and folders as pyarrow, Polars and DuckDB write them.
import { join } from 'node:path';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect, idsOf } from '../support/batch-columns.ts';
import { scratchFolder } from '../support/scratch.ts';
import { runPython } from './support/python.ts';

/** Column → the keys of each row. */
async function keysOf(source, columns) {
  const encoder = await fit({ features: columns.map((name) => ({ name, kind: 'sparse' })) }, source);
  const batches = await collect(encoder.batches(source));
  const keys = (name) => idsOf(batches, name).map((ids) => encoder.decode(name, ids).join());
  return Object.fromEntries(columns.map((name) => [name, keys(name)]));
}

const UUID = '00112233-4455-6677-8899-aabbccddeeff';
const BIG = '12345678901234567890123456789012345678';

const folder = scratchFolder();
runPython(
  `
import datetime as dt, decimal, os, uuid
import duckdb, polars as pl, pyarrow as pa, pyarrow.dataset as ds, pyarrow.feather as feather, pyarrow.parquet as pq
os.chdir(args["folder"])
duck = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
table = pa.table({
    "at": pa.array([dt.datetime(2023, 11, 14, 22, 13, 20, 250000), None], pa.timestamp("us")),
    "day": [dt.date(1970, 1, 3), None],
    "clock": [dt.time(1, 0, 1), None],
    "price": pa.array([decimal.Decimal("19.90"), None], pa.decimal128(9, 2)),
    "account": pa.array([decimal.Decimal(args["big"]), None], pa.decimal128(38, 0)),
    "user": [{"id": 7, "name": "ann"}, None],
    "recent": [[{"id": "a"}, {"id": "b"}], None],
})
more = table.append_column("key", pa.array([uuid.UUID(args["uuid"]).bytes, None], pa.uuid()))
more = more.append_column("watched", pa.array([dt.timedelta(seconds=90.5), None]))
more = more.append_column("flag", pa.array([True, None]).dictionary_encode())
feather.write_feather(more, "pyarrow.arrow")
pq.write_table(more, "pyarrow.parquet")
pl.from_arrow(table).write_ipc("polars.arrow")
pl.from_arrow(table).write_parquet("polars.parquet")
duck.register("t", table)
duck.execute(f"copy (select *, if(day is null, null, '{args['uuid']}'::uuid) as key from t) to 'duckdb.parquet'")

days = pa.table({"id": [1, 2, 3], "day": ["a/b é=%", None, "d1"]})
ds.write_dataset(days, "pyarrow", format="parquet", partitioning=["day"], partitioning_flavor="hive")
pl.from_arrow(days).write_parquet("polars", partition_by="day")
duck.register("d", days.filter(days["day"].is_valid()))
duck.execute("copy d to 'duckdb' (format csv, partition_by (day))")
report(True)`,
  { folder, uuid: UUID, big: BIG },
);

const COMMON = {
  at: '1700000000.25',
  day: '172800',
  clock: '3601',
  price: '19.9',
  account: BIG,
  'user.id': '7',
  'recent[].id': 'a,b',
};
const PYARROW = { key: UUID, watched: '90.5', flag: '1' };

for (const [file, more] of Object.entries({
  'pyarrow.arrow': PYARROW,
  'pyarrow.parquet': PYARROW,
  'polars.arrow': {},
  'polars.parquet': {},
  'duckdb.parquet': { key: UUID },
})) {
  test(`${file} gives the same keys as every other`, async () => {
    const expected = Object.entries({ ...COMMON, ...more }).map(([name, key]) => [name, [key, '']]);
    assert.equal(
      await keysOf(
        join(folder, file),
        expected.map(([name]) => name),
      ),
      Object.fromEntries(expected),
    );
  });
}

for (const writer of ['pyarrow', 'polars', 'duckdb']) {
  test(`the folders that ${writer} writes give back their values`, async () => {
    const { id, day } = await keysOf(join(folder, writer), ['id', 'day']);
    const expected = { 1: 'a/b é=%', 3: 'd1', ...(writer !== 'duckdb' && { 2: '' }) };
    assert.equal(Object.fromEntries(id.map((own, row) => [own, day[row]])), expected);
  });
}

test.run();

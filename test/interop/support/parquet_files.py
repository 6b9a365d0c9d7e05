"""Parquet files from pyarrow, Polars and DuckDB, and pyarrow's reading of them.

parquet_files.py write FOLDER SEED      seeded files of every type, codec, encoding and nesting
parquet_files.py read FOLDER OUT        each file's table, as an Arrow file
parquet_files.py compare FOLDER OTHERS  fails unless the Arrow file of each name has that table's types and values
"""

import decimal
import random
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 2500
INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
TIMES = [
    pa.date32(),
    pa.date64(),
    pa.time32("ms"),
    pa.time64("us"),
    pa.time64("ns"),
    pa.duration("ms"),
    pa.duration("ns"),
    pa.timestamp("s"),
    pa.timestamp("ms", "UTC"),
    pa.timestamp("us", "Europe/Berlin"),
    pa.timestamp("ns"),
]
DECIMALS = [pa.decimal128(7, 2), pa.decimal128(18, 0), pa.decimal128(25, 5), pa.decimal128(38, 0)]
PERSON = pa.struct([("id", pa.int64()), ("home", pa.struct([("city", pa.string()), ("tags", pa.list_(pa.string()))]))])
COMMON = [
    *INTEGERS,
    *TIMES,
    *DECIMALS,
    pa.bool_(),
    pa.float32(),
    pa.float64(),
    pa.string(),
    pa.large_string(),
    pa.binary(),
    pa.list_(pa.int32()),
    pa.large_list(pa.string()),
    pa.list_(pa.list_(pa.bool_())),
    pa.list_(pa.list_(pa.list_(pa.float32()))),
    pa.list_(pa.timestamp("us")),
    pa.list_(DECIMALS[3]),
    PERSON,
    pa.list_(PERSON),
    pa.map_(pa.string(), pa.float32()),
    pa.map_(pa.int32(), pa.list_(PERSON)),
]
PYARROW_ONLY = [pa.null(), pa.float16(), pa.binary(5), pa.decimal256(60, 3), pa.decimal32(5, 1), pa.decimal64(15, 0)]


def value_of(kind, rng, may_be_null=True):
    types = pa.types
    if types.is_null(kind) or (may_be_null and rng.random() < 0.15):
        return None
    if types.is_struct(kind):
        return {field.name: value_of(field.type, rng) for field in kind}
    if types.is_map(kind):
        keys = dict.fromkeys(value_of(kind.key_type, rng, False) or 0 for _ in range(rng.randrange(4)))
        return [(key, value_of(kind.item_type, rng, kind.item_type != pa.float32())) for key in keys if key]
    if types.is_fixed_size_list(kind):
        return [value_of(kind.value_type, rng) for _ in range(kind.list_size)]
    if types.is_nested(kind):
        return [value_of(kind.value_type, rng) for _ in range(rng.randrange(4))]
    if types.is_boolean(kind):
        return rng.random() < 0.5
    if types.is_floating(kind):
        return rng.randrange(-2000, 2000) / 8
    if types.is_decimal(kind):
        digits = rng.randint(1, kind.precision)
        return decimal.Decimal(f"{rng.randrange(1 - 10**digits, 10**digits)}e-{kind.scale}")
    if types.is_integer(kind):
        half = 2 ** (kind.bit_width - 1) if types.is_signed_integer(kind) else 0
        return rng.choice([rng.randrange(100), rng.getrandbits(kind.bit_width) - half])
    if types.is_temporal(kind):
        return rng.randrange(20_000) * (86_400_000 if types.is_date64(kind) else 1000 if kind.bit_width > 32 else 1)
    if types.is_fixed_size_binary(kind):
        return rng.randbytes(kind.byte_width)
    text = rng.choice(
        ["", "é€😀", f"{rng.getrandbits(32):08x}", "shared prefix " * rng.randrange(9) + str(rng.random())]
    )
    return text.encode() if types.is_binary(kind) else text


def table_of(kinds, rng, may_be_null=True):
    fields = [pa.field(f"c{at}", kind, may_be_null) for at, kind in enumerate(kinds)]
    columns = [pa.array([value_of(kind, rng, may_be_null) for _ in range(ROWS)], kind) for kind in kinds]
    return pa.table(columns, schema=pa.schema(fields))


def write_with_pyarrow(folder, common, rng):
    table = table_of([*COMMON, *PYARROW_ONLY], rng)
    uuids = pa.array([value_of(pa.binary(16), rng) for _ in range(ROWS)], pa.binary(16))
    table = table.append_column("uuid", pa.ExtensionArray.from_storage(pa.uuid(), uuids))
    small = {"data_page_size": 500, "write_batch_size": 70, "dictionary_pagesize_limit": 2000, "row_group_size": 1100}

    def write(name, rows=table, **options):
        pq.write_table(rows, folder / f"pyarrow-{name}.parquet", **options)

    for version in ["1.0", "2.0"]:
        for codec in ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]:
            write(f"{codec}-{version}", compression=codec, data_page_version=version, write_page_checksum=True, **small)
        for encoding, kinds in {
            "DELTA_BINARY_PACKED": [*INTEGERS, *TIMES, pa.list_(pa.int64())],
            "DELTA_LENGTH_BYTE_ARRAY": [pa.string(), pa.binary(), pa.list_(pa.string())],
            "DELTA_BYTE_ARRAY": [pa.string(), pa.binary(5), *DECIMALS, pa.list_(pa.string())],
            "BYTE_STREAM_SPLIT": [*INTEGERS, pa.float16(), pa.float32(), pa.float64(), pa.binary(5), *DECIMALS],
            "RLE": [pa.bool_(), pa.list_(pa.bool_())],
        }.items():
            options = {"use_dictionary": False, "column_encoding": encoding, "data_page_version": version, **small}
            write(f"{encoding}-{version}", table_of(kinds, rng), **options)
    write("default")
    write("plain", use_dictionary=False, write_page_index=True)
    write("no-arrow-schema", store_schema=False, store_decimal_as_integer=True)
    write("old", common, version="1.0", use_compliant_nested_type=False, use_deprecated_int96_timestamps=True)
    write("required", table_of([*COMMON, pa.list_(pa.int16(), 3)], rng, may_be_null=False))
    triples = table_of([pa.list_(pa.int16(), 3)], rng)
    write("null-fixed-size-lists", triples)
    stand_in(folder / "pyarrow-null-fixed-size-lists.parquet", triples)

    def coded(indices, entries):
        return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int8()), entries)

    keys = [f"key {at}" for at in range(200)]
    write("dictionary-of-bools", pa.table({"x": coded([0, 1, None], [True, False])}))
    write("full-int8-dictionary", pa.table({"x": coded(range(128), keys[:128])}))
    halves = [coded(range(100), keys[:100]), coded(range(100), keys[100:])]
    write("two-int8-dictionaries", pa.table({"x": pa.chunked_array(halves)}))
    stand_in(folder / "pyarrow-two-int8-dictionaries.parquet", pa.table({"x": keys}))


def write_with_polars(folder, common, rng):
    import polars as pl

    frame = pl.from_arrow(common).with_columns(
        pl.Series("category", [rng.choice(["a", "b", None]) for _ in range(ROWS)], pl.Categorical),
        pl.Series("choice", [rng.choice(["a", "b", None]) for _ in range(ROWS)], pl.Enum(["b", "a"])),
        pl.Series("triple", [[at, None, 3] for at in range(ROWS)], pl.Array(pl.Int32, 3)),
    )
    for codec in ["uncompressed", "snappy", "gzip", "brotli", "zstd", "lz4"]:
        frame.write_parquet(folder / f"polars-{codec}.parquet", compression=codec, data_page_size=2000)


def write_with_duckdb(folder, common):
    import duckdb

    database = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    database.register("common", common)
    query = (
        "SELECT *, md5(c2::VARCHAR)::UUID AS uuid, to_json(c2) AS json, (c0 > 0)::VARCHAR::ENUM('true', 'false') AS e"
    )
    for version in ["V1", "V2"]:
        for codec in ["uncompressed", "snappy", "gzip", "brotli", "zstd", "lz4"]:
            path = folder / f"duckdb-{codec}-{version}.parquet"
            database.execute(
                f"COPY ({query} FROM common) TO ? (COMPRESSION {codec}, PARQUET_VERSION {version})", [str(path)]
            )
            if version == "V2":
                stand_in(path, read(folder / f"duckdb-{codec}-V1.parquet"))


def stand_in(path, table):
    """For a file that pyarrow cannot read back, such as DuckDB's with 33-bit differences: the rows that it holds."""
    write_arrow(path.with_suffix(".arrow"), table)


def write_arrow(path, table):
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write(table)


def read(path):
    other = path.with_suffix(".arrow")
    table = pa.ipc.open_file(other).read_all() if other.exists() else pq.ParquetFile(path).read()
    return table.cast(pa.schema([field.with_type(plain(field.type)) for field in table.schema]))


def plain(kind):
    if isinstance(kind, pa.BaseExtensionType) and kind != pa.uuid():
        return kind.storage_type
    return plain(kind.value_type) if pa.types.is_dictionary(kind) else kind


def compare(path, other):
    expected, actual = read(path), pa.ipc.open_file(other).read_all()
    assert actual.column_names == expected.column_names, path.name
    for name, own, theirs in zip(expected.column_names, actual.columns, expected.columns, strict=True):
        place = f"{path.name}, column {name}"
        own = own.cast(pa.string()) if name in ("category", "choice") else own
        assert own.type == theirs.type, f"{place}: {own.type}, not {theirs.type}"
        assert own.equals(theirs) or repr(own.to_pylist()) == repr(theirs.to_pylist()), place


def main(command, folder, other):
    if command == "write":
        rng = random.Random(other)
        common = table_of(COMMON, rng)
        write_with_pyarrow(folder, common, rng)
        write_with_polars(folder, common, rng)
        write_with_duckdb(folder, common)
        return
    for path in sorted(folder.glob("*.parquet")):
        if command == "compare":
            compare(path, Path(other, path.name))
        else:
            write_arrow(Path(other, path.name), read(path))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])

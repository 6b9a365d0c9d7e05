"""Seeded Arrow columns of every type that a writer takes, nested in every way."""

import decimal
import random
from typing import Any

import pyarrow as pa

DAY_MS = 86_400_000
LEAVES = [
    pa.null(),
    pa.bool_(),
    *(pa.type_for_alias(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)),
    pa.float16(),
    pa.float32(),
    pa.float64(),
    pa.string(),
    pa.large_string(),
    pa.binary(),
    pa.large_binary(),
    pa.binary(3),
    *(pa.decimal128(precision, 2) for precision in (2, 9, 10, 18, 19, 38)),
    pa.date32(),
    pa.date64(),
    pa.time32("s"),
    pa.time32("ms"),
    pa.time64("us"),
    pa.time64("ns"),
    *(pa.timestamp(unit, zone) for unit in ("s", "ms", "us", "ns") for zone in (None, "Europe/Berlin")),
    *(pa.duration(unit) for unit in ("s", "ms", "us", "ns")),
]


def stored_type(kind: pa.DataType) -> pa.DataType:
    """Parquet has no unit of whole seconds, and one type of date."""
    if pa.types.is_map(kind):
        return pa.map_(stored_type(kind.key_type), stored_type(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return (pa.list_ if pa.types.is_list(kind) else pa.large_list)(stored_type(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, stored_type(field.type)) for field in kind])
    if pa.types.is_timestamp(kind) and kind.unit == "s":
        return pa.timestamp("ms", kind.tz)
    return {pa.date64(): pa.date32(), pa.time32("s"): pa.time32("ms")}.get(kind, kind)


class SeededColumns:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def nest(self, kind: pa.DataType, depth: int) -> pa.DataType:
        for _ in range(depth):
            other = self._random.choice(LEAVES[1:])
            forms = [pa.list_(kind), pa.large_list(kind), pa.map_(pa.string(), kind)]
            kind = self._random.choice([*forms, pa.struct([("a", other), ("b", kind)])])
        return kind

    def column(self, kind: pa.DataType, rows: int, nulls: float, distinct: int) -> pa.Array:
        """`nulls` is the share of them at every level. Each leaf has up to `distinct` values, and some runs."""
        if pa.types.is_null(kind):
            return pa.nulls(rows)
        mask = pa.array([self._random.random() < nulls for _ in range(rows)], pa.bool_())
        if pa.types.is_struct(kind):
            children = [self.column(field.type, rows, nulls, distinct) for field in kind]
            return pa.StructArray.from_arrays(children, fields=list(kind), mask=mask)
        if kind.num_fields == 0:
            picks: list[int] = []
            while len(picks) < rows:
                picks += [self._random.randrange(distinct)] * (70 if self._random.random() < 0.002 else 1)
            values = [self._value(kind) for _ in range(distinct)]
            pool = pa.array(values, pa.float32()).cast(kind) if kind == pa.float16() else pa.array(values, kind)
            return pool.take(
                pa.array([None if null else at for at, null in zip(picks, mask.to_pylist(), strict=False)], pa.int32())
            )
        offsets = [0]
        for is_null in mask.to_pylist():
            offsets.append(offsets[-1] + (0 if is_null else self._random.choice([0, 1, 1, 2, 5])))
        if pa.types.is_map(kind):
            keys = pa.array([f"k{at % 7}" for at in range(offsets[-1])], pa.string())
            return pa.MapArray.from_arrays(
                offsets, keys, self.column(kind.item_type, len(keys), nulls, distinct), mask=mask
            )
        lists = pa.ListArray if pa.types.is_list(kind) else pa.LargeListArray
        return lists.from_arrays(offsets, self.column(kind.value_type, offsets[-1], nulls, distinct), mask=mask)

    def _value(self, kind: pa.DataType) -> Any:
        between = self._random.randint
        if pa.types.is_boolean(kind):
            return between(0, 1) == 1
        if pa.types.is_integer(kind):
            return between(0, 2**kind.bit_width - 1) - (
                2 ** (kind.bit_width - 1) if pa.types.is_signed_integer(kind) else 0
            )
        if pa.types.is_floating(kind):
            return self._random.uniform(-1, 1) * 10 ** between(-3, 4)
        if pa.types.is_decimal(kind):
            return decimal.Decimal(f"{between(1 - 10**kind.precision, 10**kind.precision - 1)}e-{kind.scale}")
        if pa.types.is_date(kind):
            return between(-50_000, 50_000) * (DAY_MS if kind == pa.date64() else 1)
        if pa.types.is_temporal(kind):
            per_second = 1000 ** ["s", "ms", "us", "ns"].index(kind.unit)
            return (
                between(0, 86_400 * per_second - 1)
                if pa.types.is_time(kind)
                else between(-(2**31) * per_second, 2**31 * per_second)
            )
        if kind in (pa.string(), pa.large_string()):
            return "".join(self._random.choices(["a", "click", " ", ",", '"', "\n", "é", "😀", "\\"], k=between(0, 12)))
        return self._random.randbytes(3 if kind == pa.binary(3) else between(0, 20))

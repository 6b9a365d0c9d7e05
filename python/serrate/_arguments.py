"""Python's values as a call's arguments: JSON, and patches for what JSON would round or cannot hold."""

import json
import math
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa

from serrate._error import SerrateError

KeyPath = tuple[str | int, ...]

# JavaScript's numbers hold every integer below this.
EXACT_LIMIT = 2**53
PERHAPS_INEXACT = re.compile(r"\d{16}")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# The options whose own keys are options too.
NESTED_OPTIONS = ("input", "shuffle")
PANDAS_MISSING = ("NAType", "NaTType")


class HeldId:
    """Stands for an encoder or a table that the process holds."""

    def __init__(self, number: int) -> None:
        self.number = number


class Stream:
    """A frame that is read as it arrives. It must be the last frame of its call."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame


def is_frame(value: object) -> bool:
    """A lone column has the same interface."""
    return hasattr(value, "__arrow_c_stream__") and type(value).__name__ not in ("Series", "ChunkedArray")


def reader_of(frame: Any) -> pa.RecordBatchReader:
    try:
        return pa.RecordBatchReader.from_stream(frame)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise _unreadable(error) from error


def _unreadable(error: Exception) -> SerrateError:
    failure = SerrateError(f"cannot read the frame as Arrow data: {error}. Give each column one type, or drop it.")
    failure.code = "BAD_DATA"
    return failure


def in_snake_case(text: str) -> str:
    return re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda capital: f"_{capital[0].lower()}", text)


def in_camel_case(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out those that are None."""
    return {
        re.sub(r"_([a-z])", lambda letter: letter[1].upper(), name): (
            in_camel_case(value) if name in NESTED_OPTIONS and isinstance(value, Mapping) else value
        )
        for name, value in options.items()
        if value is not None
    }


def local_ranks(otherwise: int = 1) -> int:
    """How many ranks share this machine, by what torchrun or Open MPI say."""
    return int(os.environ.get("LOCAL_WORLD_SIZE") or os.environ.get("OMPI_COMM_WORLD_LOCAL_SIZE") or otherwise)


def file_arguments(options: Mapping[str, Any]) -> dict[str, Any]:
    """What every call that opens files brings."""
    return {"folder": str(Path.cwd()), "ranks": local_ranks(), "options": in_camel_case(options)}


def _milliseconds(value: date) -> float:
    """A time with no zone is in UTC, as Arrow's are."""
    moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH).total_seconds() * 1000


class Arguments:
    def __init__(self, **values: Any) -> None:
        self.patches: list[tuple[KeyPath, str, str]] = []
        self._frames: list[pa.RecordBatchReader] = []
        self.json = "{" + ",".join(f'"{name}":{self._dumps(value, name)}' for name, value in values.items()) + "}"

    def write_frames(self, file: Any) -> None:
        for frame in self._frames:
            # The end marker is written only after all the rows, so that a failed stream never passes for a whole one.
            writer = pa.ipc.new_stream(file, frame.schema)
            try:
                for batch in frame:
                    writer.write_batch(batch)
            except pa.ArrowException as error:
                raise _unreadable(error) from error
            writer.close()

    def _dumps(self, value: Any, name: str) -> str:
        """Most requests are plain, and are spared a walk through their values."""
        if type(value) in (dict, list):
            try:
                text = json.dumps(value, allow_nan=False)
                if PERHAPS_INEXACT.search(text) is None:
                    return text
            except (TypeError, ValueError):
                pass
        return json.dumps(self._plain(value, (name,)))

    def _plain(self, value: Any, path: KeyPath) -> Any:
        """A patch leaves None in its place."""
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, HeldId):
            return self._patch(path, "held", value.number)
        if isinstance(value, int):
            return value if abs(value) < EXACT_LIMIT else self._patch(path, "bigint", value)
        if isinstance(value, float):
            return value if math.isfinite(value) else self._patch(path, "number", json.dumps(value))
        if isinstance(value, bytes | bytearray):
            return self._patch(path, "bytes", b64encode(value).decode())
        if type(value).__name__ in PANDAS_MISSING:
            return None
        if isinstance(value, np.datetime64 | np.ndarray) and value.dtype.kind == "M":
            return self._plain(value.astype("datetime64[us]").tolist(), path)
        if isinstance(value, date):
            return self._patch(path, "date", round(_milliseconds(value)))
        if isinstance(value, Decimal):
            return self._plain(int(value) if value.is_finite() and value == int(value) else float(value), path)
        if isinstance(value, UUID | os.PathLike):
            return str(value) if isinstance(value, UUID) else os.fspath(value)
        if isinstance(value, Stream) or is_frame(value):
            is_stream = isinstance(value, Stream)
            self._frames.append(reader_of(value.frame if is_stream else value))
            return self._patch(path, "stream" if is_stream else "frame", "")
        if isinstance(value, Mapping):
            return {(key := _key_of(given)): self._plain(item, (*path, key)) for given, item in value.items()}
        if isinstance(value, pa.ChunkedArray):
            return self._plain(value.to_pylist(), path)
        if hasattr(value, "tolist"):
            return self._plain(value.tolist(), path)
        if isinstance(value, Iterable):
            return [self._plain(item, (*path, at)) for at, item in enumerate(value)]
        place = "".join(f"[{step!r}]" for step in path[1:])
        raise SerrateError(f"{path[0]}{place}: {type(value).__name__} is not supported. Pass text, numbers or lists.")

    def _patch(self, path: KeyPath, kind: str, value: object) -> Any:
        self.patches.append((path, kind, str(value)))


def _key_of(key: Any) -> str:
    if isinstance(key, str):
        return key
    if isinstance(key, int | np.integer | UUID):
        return str(key)
    raise SerrateError(f"a dict has the key {key!r}. Give text or integers.")

import os
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from serrate._arguments import Arguments, file_arguments, is_frame, reader_of
from serrate._command import Command, find_command
from serrate._error import SerrateError, SerrateWarning
from serrate._process import client_of
from serrate._reader import FilePath


class Written(NamedTuple):
    files: list[str]
    rows: int
    escaped_cells: int


def _column_of(values: Any) -> pa.Array:
    """A matrix becomes a list for each row."""
    if hasattr(values, "detach"):
        tensor = values.detach().cpu()
        values = (tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor).numpy()
    if isinstance(values, np.ndarray) and values.ndim > 1:
        return pa.FixedSizeListArray.from_arrays(_column_of(values.reshape(-1, *values.shape[2:])), values.shape[1])
    return values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values)


def _table_of(frame: Any, columns: Mapping[str, Any]) -> pa.Table:
    if not is_frame(frame) and not (frame is None and columns):
        raise SerrateError('write takes a frame, such as the "kept" that a batch has under the option keep.')
    table = None if frame is None else reader_of(frame).read_all()
    if table is not None:  # pandas adds these once rows have been picked or sorted.
        table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    for name, values in columns.items():
        try:
            column = _column_of(values)
            table = pa.table({name: column}) if table is None else table.append_column(name, column)
        except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise SerrateError(f"column {name}: {error}. Give one value of one type for each row.") from error
    return table


class Writer:
    """Its file appears once it is closed. Any failure discards it, and so does leaving a `with` block by one."""

    written: Written | None = None

    def __init__(self, path: FilePath, command: Command, options: dict[str, Any]) -> None:
        self._path = os.fspath(path)
        self._connection = client_of(find_command(command)).connect()
        self._connection.send("openWriter", Arguments(path=path, **file_arguments(options)), dict(os.environ))
        self._connection.receive()

    def write(self, frame: Any, columns: Mapping[str, Any] | None = None) -> None:
        """The frame's columns, if there is one, then these: tensors, arrays or lists with a value for each row."""
        try:
            self._call("write", frame=_table_of(frame, columns or {}))
        except Exception:
            self.abort()
            raise

    def close(self) -> Written:
        if self.written is None:
            result = self._call("closeWriter")
            self.written = Written(result["files"], result["rows"], result["escapedCells"])
            self._connection.close()
        return self.written

    def abort(self) -> None:
        """Discards the output, unless it is complete."""
        if not self._connection.closed:
            self._call("abortWriter")
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.close()
        else:
            self.abort()

    def __del__(self) -> None:
        if hasattr(self, "_connection") and not self._connection.closed:
            message = f"{self._path} was not completed, as its writer was never closed. Call close()."
            warnings.warn(message, SerrateWarning, stacklevel=1)

    def _call(self, name: str, **arguments: Any) -> Any:
        if self._connection.closed:
            raise SerrateError(f"{self._path}: its writer was closed, or has failed. Open another.")
        self._connection.send(name, Arguments(**arguments))
        return self._connection.receive().result


def open_writer(path: FilePath, *, command: Command = None, **options: Any) -> Writer:
    """For predictions beside kept columns. The options are those of Node's openWriter."""
    return Writer(path, command, options)

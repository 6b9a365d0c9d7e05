import os
from base64 import b64decode
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from serrate._arguments import Stream, file_arguments, in_camel_case, in_snake_case, is_frame
from serrate._batch import Batch
from serrate._command import Command, find_command, words_of
from serrate._described import batch_in_reply
from serrate._error import SerrateError
from serrate._held import Held
from serrate._layout import Array
from serrate._process import Client, client_of
from serrate._reader import FilePath

# Paths, folders or globs, or anything with Arrow's stream interface.
Source = FilePath | Iterable[FilePath] | Any


class _Saved(NamedTuple):
    path: str
    folder: str
    digest: str


def paths_of(source: Source) -> list[str]:
    if not isinstance(source, Mapping):
        with suppress(TypeError):
            return words_of(source)
    raise SerrateError(
        "the source is neither paths nor a frame. Make a DataFrame or a pyarrow Table of rows or columns."
    )


def _snake_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {in_snake_case(name): _snake_keys(item) for name, item in value.items()}
    return [_snake_keys(item) for item in value] if isinstance(value, list) else value


class Encoder:
    """A spec with everything that was fitted for it, from `fit` or `load`. It never changes, and serves many threads.

    It lives in the Serrate process. A pickled copy that cannot reach that is loaded from where it was last saved.
    """

    def __init__(self, client: Client, opened: dict[str, Any], command: list[str] | None, options: Any) -> None:
        self.spec: dict[str, Any] = opened["spec"]
        self.table_sizes: dict[str, int] = opened["tableSizes"]
        self._held: Held | None = Held(client, opened["id"])
        self._command = command
        self._options = {name: options.get(name) for name in ("device", "threads")}
        self._saved: _Saved | None = None

    def encode(self, rows: Any, **options: Any) -> Batch[Array]:
        """A DataFrame, a list of dicts or one dict, as one batch of NumPy arrays."""
        if "output" in options:
            raise SerrateError("encode gives NumPy arrays. Leave output out, and call the batch's to(device).")
        if hasattr(rows, "to_dict") and getattr(rows, "ndim", None) == 1:  # A row of pandas.
            rows = rows.to_dict()
        client, held = self._locate()
        return batch_in_reply(client.call("encode", encoder=held.id, rows=rows, options=in_camel_case(options)))

    def decode(self, feature: str, ids: Any) -> list[Any]:
        """The key of each id, or a list of them for each row of a matrix.

        A key is text, or bytes if it is not UTF-8, or None for padding and unknown ids.
        """
        if getattr(ids, "ndim", 1) > 1:
            keys, width = self.decode(feature, ids.reshape(-1)), ids.shape[-1]
            return [keys[row * width : (row + 1) * width] for row in range(len(keys) // max(width, 1))]
        client, held = self._locate()
        listed = ids.tolist() if hasattr(ids, "tolist") else ids
        keys = client.call("decode", encoder=held.id, feature=feature, ids=listed).result
        return [b64decode(key[0]) if isinstance(key, list) else key for key in keys]

    def inspect(self, top: int = 10) -> dict[str, Any]:
        """What the fit saw."""
        client, held = self._locate()
        return dict(_snake_keys(client.call("inspect", encoder=held.id, options={"top": top}).result))

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        client, held = self._locate()
        place = file_arguments({"overwrite": overwrite})
        digest = client.call_with_files("save", encoder=held.id, path=path, **place)
        self._saved = _Saved(os.fspath(path), place["folder"], digest)

    def close(self) -> None:
        """Frees its tables without waiting for the garbage collector. Work under way finishes."""
        if self._held is not None:
            self._held.drop()
        self._held = None

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _locate(self) -> tuple[Client, Held]:
        """Loads it again where its process has gone."""
        held = self._held
        if held is None:
            raise SerrateError("the encoder is closed. Load or fit it again.")
        if (client := held.client()) is not None:
            return client, held
        if self._saved is None:
            raise SerrateError("the encoder ended with the process that fitted it. Save it before it is passed on.")
        again = _load(self._saved.path, self._saved.folder, self._command, self._options)
        if again._saved != self._saved:
            raise SerrateError(f"{self._saved.path}: it now holds another encoder. Load that, or restore the old one.")
        self._held = again._held
        return self._locate()


def _load(path: str, folder: str, command: list[str] | None, options: dict[str, Any]) -> Encoder:
    client = client_of(find_command(command))
    opened = client.call_with_files("load", path=path, **{**file_arguments(options), "folder": folder})
    encoder = Encoder(client, opened, command, options)
    encoder._saved = _Saved(path, folder, opened["digest"])
    return encoder


def load(path: FilePath, *, command: Command = None, **options: Any) -> Encoder:
    """Opens a folder that `save` or `serrate fit` wrote. The options are `device` and `threads`."""
    return _load(os.fspath(path), str(Path.cwd()), None if command is None else words_of(command), options)


def fit(
    spec: Mapping[str, Any] | FilePath,
    source: Source,
    *,
    extend: Encoder | None = None,
    on_progress: Callable[[dict[str, int]], object] | None = None,
    command: Command = None,
    **options: Any,
) -> Encoder:
    """Reads the source once. The spec is a dict, a file or a preset's name, and the options are those of Node's fit."""
    words = None if command is None else words_of(command)
    if extend is None:
        client = client_of(find_command(words))
    else:
        client, held = extend._locate()
        options["extend"] = held.id
    if not is_frame(source):
        source = paths_of(source)
    elif type(source).__name__ not in ("DataFrame", "RecordBatch", "Table"):
        source = Stream(source)
    report = on_progress and (lambda progress: on_progress(_snake_keys(progress)))
    opened = client.call_with_files("fit", report, spec=spec, **file_arguments(options), source=source)
    return Encoder(client, opened, words, options)

"""The Criteo preset, as each peer must carry it out.

Peers have two allowances that Serrate has not: they may assume clean, unquoted text, and they return their own columns
in pieces of any size, with no batch to lay out.
"""

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias

import pyarrow as pa

LABEL = "label"
DENSE = [f"int_{index}" for index in range(13)]
SPARSE = [f"cat_{index}" for index in range(26)]
COLUMNS = [LABEL, *DENSE, *SPARSE]

CLIP_MIN = -2
LOG_OFFSET = 3
MIN_COUNT = 3
RARE_ID = 1
FIRST_ID = 2

# Each column's kept keys, by falling count and then by key bytes. An empty cell is the key "".
Vocabularies: TypeAlias = dict[str, pa.Array]


class EncodedBatch(Protocol):
    """Some encoded rows: int32 labels and ids, and float32 logarithms, in columns that NumPy can read."""

    def __len__(self) -> int: ...
    def __getitem__(self, column: str, /) -> Any: ...


class Engine(Protocol):
    """One library's way of doing the recipe."""

    versions: dict[str, str]

    def fit(self, path: str) -> Vocabularies: ...

    def load(self, vocabularies: Vocabularies) -> None:
        """Untimed: builds whatever the library can reuse from one encoding to the next."""

    def encode_text(self, path: str) -> Iterable[EncodedBatch]: ...
    def encode_arrow(self, table: pa.Table) -> Iterable[EncodedBatch]: ...

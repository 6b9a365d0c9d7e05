"""What a Python peer is given and what it returns: the twins of the types in case.ts."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict


class Digest(TypedDict):
    """An output, summed up by column: checksums that must be equal, and sums that must be close."""

    exact: dict[str, str]
    close: dict[str, float]


@dataclass(frozen=True)
class TrialOptions:
    """`workload` is what the case's `prepare` returned. Files in `scratch` last until the benchmark ends."""

    entrant: str
    workload: dict[str, Any]
    threads: int
    scratch: Path


@dataclass(frozen=True)
class Trial:
    """A peer that is ready to be timed. Only `run` is timed; it returns its count of rows, where it sees them."""

    rows: int
    bytes: int
    versions: dict[str, str]
    warm_up: Callable[[], object]
    run: Callable[[], int | None]
    digest: Callable[[], Digest]

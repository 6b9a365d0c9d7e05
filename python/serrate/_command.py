"""What all that run the `serrate` command share."""

import os
from collections.abc import Iterable

from serrate._reader import FilePath

DEFAULT_COMMAND = ("serrate",)
# Ample for a command that has closed its output to exit, or for one that was told to stop.
EXIT_SECONDS = 10


def words_of(given: FilePath | Iterable[FilePath]) -> list[str]:
    """One path or word, or several."""
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]

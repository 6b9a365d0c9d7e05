"""Finds the `serrate` command."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from serrate._error import SerrateError
from serrate._reader import FilePath

# The words that start Serrate, or None to find them.
Command = FilePath | Iterable[str] | None

_PACKAGE = Path(__file__).resolve().parent
# Where the npm package may be: inside this one, in the wheel, or around it, as a checkout is.
_NPM_ROOTS = (_PACKAGE / "_node", _PACKAGE.parent.parent)


def words_of(given: FilePath | Iterable[FilePath]) -> list[str]:
    """One path or word, or several."""
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def find_command(command: Command) -> list[str]:
    """The words that start Serrate: those given, or else the copy that came with this package, or else the PATH's."""
    if command is not None:
        return words_of(command)
    node = shutil.which("node")
    if node is None:
        raise SerrateError("Serrate runs on Node.js, and there is no node on the PATH. Install Node.js 20.19 or later.")
    for root in _NPM_ROOTS:
        if (script := root / "bin" / "serrate.js").is_file():
            return [node, str(script)]
    installed = shutil.which("serrate")
    if installed is None:
        raise SerrateError(
            f"{_PACKAGE} carries no serrate command, and there is none on the PATH. "
            'Install the wheel that "npm run wheel" makes, or put the command of the npm package on the PATH.'
        )
    return [installed]

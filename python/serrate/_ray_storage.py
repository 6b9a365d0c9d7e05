"""The little that a Ray job asks of storage itself. It runs in tasks, to see what the command sees."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from serrate._error import SerrateError
from serrate._reader import FilePath

S3 = "s3://"
WILDCARD = re.compile(r"[*?[{]")


def absolute(given: FilePath) -> str:
    """Tasks do not run in the caller's folder."""
    path = os.fspath(given)
    if path in ("", "-") or ("://" in path and not path.startswith(S3)):
        raise SerrateError(f'tasks cannot share "{path}". Give a path on shared storage, or s3://.')
    return path if path.startswith(S3) else str(Path(path).absolute())


def _store_of(within: str) -> fs.FileSystem:
    """Under a custom endpoint pyarrow puts the bucket in the path, which some stores refuse."""
    usual = fs.FileSystem.from_uri(S3 + within.partition("/")[0])[0]
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    if not endpoint:
        return usual
    try:
        usual.get_file_info(within)
    except OSError:
        with suppress(OSError):
            scheme, _, host = endpoint.rstrip("/").partition("://")
            virtual = fs.S3FileSystem(scheme=scheme, endpoint_override=host, force_virtual_addressing=True)
            virtual.get_file_info(within)
            return virtual
    return usual


@contextmanager
def _opened(path: str) -> Iterator[tuple[fs.FileSystem, str]]:
    try:
        if path.startswith(S3):
            # A key is not parsed as a URL, in which % and ? would mean something.
            within = path.removeprefix(S3).rstrip("/")
            yield _store_of(within), within
        else:
            yield fs.LocalFileSystem(), path
    except (pa.ArrowException, OSError) as error:
        raise SerrateError(f"{path}: cannot reach it: {error}. Check the path and the nodes' settings.") from error


def refuse_existing(path: str) -> None:
    """An empty folder is free."""
    with _opened(path) as (system, within):
        if system.get_file_info(within).is_file or system.get_file_info(fs.FileSelector(within, allow_not_found=True)):
            raise SerrateError(f"{path}: it exists already. Set overwrite (--overwrite) to replace it.")


def is_half_written(path: str) -> bool:
    """Whether the folder has files but not the manifest, which is written last."""
    with _opened(path) as (system, within):
        names = [file.base_name for file in system.get_file_info(fs.FileSelector(within, allow_not_found=True))]
        return bool(names) and "manifest.json" not in names


def estimate_files(pattern: str) -> int:
    """How many files a path, folder or glob names. The command's rules for globs are richer, so this may be off."""
    if pattern.startswith(S3) and os.environ.get("AWS_REQUEST_PAYER", "").lower() == "requester":
        return 0  # pyarrow cannot agree to pay. A low estimate only has the rows counted first.
    with _opened(pattern) as (system, within):
        if system.get_file_info(within).is_file:
            return 1
        wildcard = WILDCARD.search(within)
        root = within if wildcard is None else within[: wildcard.start()].rpartition("/")[0]
        glob = re.sub(r"\{.*?\}|\*\*/", "*", within)
        return sum(
            file.is_file
            and not re.search("/[._]", file.path.removeprefix(root))
            and (fnmatchcase(file.path, glob) or fnmatchcase(file.path, f"{glob}/*"))
            for file in system.get_file_info(fs.FileSelector(root, allow_not_found=True, recursive=True))
        )


def remove_folder(path: str) -> None:
    with _opened(path) as (system, within), suppress(FileNotFoundError):
        if system.get_file_info(within).type == fs.FileType.Directory:
            system.delete_dir(within)

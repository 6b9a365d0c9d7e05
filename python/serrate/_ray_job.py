"""The tasks of one call of `serrate.ray`, and the folder that they work in. Ray places and retries them."""

import secrets
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from serrate._command import Command, words_of
from serrate._error import SerrateError
from serrate._ray_storage import S3, absolute, remove_folder
from serrate._ray_task import KilledError, run_command
from serrate._reader import FilePath

OWN_FLAGS = {"--encoder", "--format", "--index", "--out", "--overwrite", "--shard", "--spec", "--threads"}
# No command only counts rows, so a task runs shard 0 of this many times the shards: it counts all rows and does little
# else.
COUNTING_SHARD_FACTOR = 256
LULL_SECONDS = 1


def check_counts(**counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, int) or count < 1:
            raise SerrateError(f"{name} is {count!r}. Give a whole number, from 1.")


def check_flags(flags: Iterable[str], *more_own: str) -> None:
    for name in (flag.partition("=")[0] for flag in flags):
        if name in OWN_FLAGS or name in more_own:
            raise SerrateError(f"flags holds {name}, which is set for each task. Use the argument of that name.")


def work_folder(out: str, scratch: FilePath | None) -> str:
    """A new name. It starts with an underscore so that Serrate never takes the folder for input."""
    parent, _, name = out.rstrip("/").rpartition("/")
    if scratch is None and f"{parent}/" == S3:
        raise SerrateError(f"{out}: it is a whole bucket. Name a folder in it.")
    return f"{parent if scratch is None else absolute(scratch).rstrip('/')}/_{name}.{secrets.token_hex(6)}.work"


def _stop(tasks: list[Any]) -> None:
    """Cancelling a task just as it ends crashes Ray's driver. Tasks often fail together, so this waits for a lull."""
    while tasks:
        ended, tasks = ray.wait(tasks, timeout=LULL_SECONDS)
        if not ended:
            for task in tasks:
                ray.cancel(task)
            ray.wait(tasks, num_returns=len(tasks))
            return


def _results(tasks: list[Any]) -> list[Any]:
    """When it raises, no task is still running."""
    try:
        return list(ray.get(tasks))
    except BaseException as error:
        _stop(tasks)
        if isinstance(error, RayTaskError) and isinstance(error.cause, SerrateError):
            raise SerrateError(str(error.cause).strip()) from None
        if isinstance(error, RayError):
            raise SerrateError(f"Ray could not finish a task: {error}") from error
        raise


class Job:
    def __init__(self, command: Command, threads: int, ray_options: Mapping[str, Any]) -> None:
        # Without one each task finds its own, as a node's paths need not be the driver's.
        self._command = None if command is None else words_of(command)
        self._threads = threads
        self._options = {**ray_options, "num_cpus": threads, "retry_exceptions": [KilledError]}

    def ask(self, function: Callable[[str], Any], paths: Iterable[str]) -> list[Any]:
        """Calls it on each path, where the commands will run."""
        remote = ray.remote(function).options(**self._options)
        return _results([remote.remote(path) for path in paths])

    def remove(self, folder: str) -> None:
        """Failing at this neither spoils a result nor hides an earlier error."""
        try:
            self.ask(remove_folder, [folder])
        except SerrateError as error:
            warnings.warn(f"{folder} was not removed: {error}", stacklevel=3)

    def run(
        self, steps: Mapping[str, list[str]], inputs: list[str], spec_json: str | None = None, *, quiet: bool = False
    ) -> None:
        """Runs a task for each name and arguments. Their messages are passed on, as they count the rows left out."""
        remote = ray.remote(run_command)
        tasks = [
            remote.options(**{**self._options, "name": name}).remote(
                name, self._command, [*arguments, f"--threads={self._threads}"], inputs, spec_json
            )
            for name, arguments in steps.items()
        ]
        for name, said in zip(steps, _results(tasks), strict=True):
            if not quiet:
                print(f"{name}: {said}", file=sys.stderr)

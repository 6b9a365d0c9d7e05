"""The body of a Ray task: one run of the `serrate` command, which never outlives its worker."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from serrate._command import find_command
from serrate._error import SerrateError

# Becomes the command, beside a watcher that kills their process group when standard input closes. The worker holds the
# other end, so that happens however it dies, and also ends what a wrapper such as npx started.
TETHER = 'exec 3<&0 </dev/null; (trap "" TERM; read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&-'
# Ray cannot cancel a task that is blocked in a system call.
POLL_SECONDS = 0.05
# Ample for a command that was told to stop.
EXIT_SECONDS = 10
# Shells and the command report a signal as this plus its number.
SIGNALLED = 128


class KilledError(SerrateError):
    """A signal ended the command, so another try may succeed."""


def _wait(process: "subprocess.Popen[bytes]") -> int:
    try:
        while process.poll() is None:
            time.sleep(POLL_SECONDS)
    except BaseException:
        # Asked in this way, the command removes its unfinished files.
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(EXIT_SECONDS)
        raise
    return process.returncode


def run_command(
    name: str, given: list[str] | None, arguments: list[str], inputs: list[str], spec_json: str | None = None
) -> str:
    """Returns what the command said on standard error."""
    command = [*find_command(given), *arguments]
    if shutil.which(command[0]) is None:
        raise SerrateError(f"cannot run {command[0]}. Put it on the PATH of every node, or set command.")
    with tempfile.TemporaryFile() as messages, tempfile.TemporaryDirectory(prefix="serrate-") as folder:
        if spec_json is not None:
            spec = Path(folder, "spec.json")
            spec.write_text(spec_json)
            command = [*command, f"--spec={spec}"]
        with subprocess.Popen(
            ["/bin/sh", "-c", TETHER, "sh", *command, "--", *inputs],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            start_new_session=True,
        ) as process:
            status = _wait(process)
        messages.seek(0)
        said = messages.read().decode(errors="replace").strip()
    if status < 0 or status > SIGNALLED:
        raise KilledError(f"{name} was ended by signal {abs(status) % SIGNALLED}. Check the node's memory. {said}")
    if status != 0:
        raise SerrateError(f"{name} ended with status {status}: {said}")
    return said

"""The process of one run of one Python peer: `child.py MODULE:FUNCTION REQUEST`. harness/child.ts is its twin."""

import importlib
import json
import re
import resource
import sys
import time
from pathlib import Path

from trial import Trial, TrialOptions


def peak_resident_bytes() -> int:
    """On Linux `ru_maxrss` starts from the parent's size, and `VmHWM` does not. macOS counts it in bytes."""
    status = Path("/proc/self/status")
    peak = re.search(r"^VmHWM:\s*(\d+) kB", status.read_text(), re.MULTILINE) if status.exists() else None
    return 1024 * int(peak[1]) if peak else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main(entry_point: str, request_json: str) -> None:
    message = json.loads(request_json)
    settings = message["settings"]
    request = TrialOptions(message["entrant"], message["workload"], settings["threads"], Path(settings["scratch"]))
    module, function = entry_point.split(":")
    trial: Trial = getattr(importlib.import_module(module), function)(request)
    trial.warm_up()

    start = time.perf_counter()
    rows = trial.run()
    seconds = time.perf_counter() - start
    peak_bytes = peak_resident_bytes()

    if rows not in (None, trial.rows):
        sys.exit(f"{request.entrant} got through {rows} of {trial.rows} rows.")
    measurement = {
        "rows": trial.rows,
        "bytes": trial.bytes,
        "seconds": seconds,
        "peakBytes": peak_bytes,
        "device": "cpu",
        "versions": trial.versions,
        "digest": trial.digest() if message["wantsDigest"] else None,
    }
    json.dump(measurement, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])

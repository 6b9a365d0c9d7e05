import secrets
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch.utils.data import get_worker_info

from serrate._arguments import file_arguments, in_snake_case, is_frame, local_ranks
from serrate._batch import Batch
from serrate._command import Command, words_of
from serrate._cutting import rows_of, without_empty
from serrate._encoder import Encoder, Source, load, paths_of
from serrate._error import SerrateError, SerrateWarning, note_fields
from serrate._held import Held
from serrate._pass import read_pass
from serrate._process import Client
from serrate._ranks import find_gpu, find_worker
from serrate._reader import FilePath
from serrate._resumable import Position, Resumable

Tensors = Batch[torch.Tensor]

# The dataset sets these options of a loader itself.
OWN_OPTIONS = {"epoch": "set_epoch", "output": "device", "resume": "load_state_dict", "shard": "rank and world_size"}


class _UnsizedError(SerrateError, TypeError):
    """`list` and trainers take a TypeError to mean that there is no length."""


def _cut(batch: Tensors, rows: range) -> Tensors:
    piece = rows_of(batch.map(lambda tensor: tensor.cpu().numpy()), rows)
    return piece.map(lambda array: torch.from_numpy(array).to(batch.dense.values.device))


class EncodeDataset(Resumable):
    """Encodes files or a frame while it is read.

    Every row is read once, no batch is empty, and all ranks take `len(self)` steps. A DataLoader's workers share their
    rank's pass, so the batches are the same with any number of them. The options are those of Node's `batches`.
    """

    FORMAT = "serrate-encode-dataset"
    START: ClassVar[Position] = {"loader": "", "steps": 0, "rows": 0, "taken": 0, "last": -1, "is_cut": False}

    def __init__(
        self,
        inputs: Source,
        encoder: Encoder | FilePath,
        *,
        batch_size: int = 8192,
        mode: str = "eval",
        seed: int = 0,
        device: str | torch.device = "cpu",
        flags: Iterable[str] = (),
        command: Command = None,
        rank: int | None = None,
        world_size: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(rank, world_size)
        for name in OWN_OPTIONS.keys() & options.keys():
            raise SerrateError(f"{name} is no option of a dataset. Use {OWN_OPTIONS[name]}.")
        self._gpu = find_gpu(device)
        self.encoder = encoder if isinstance(encoder, Encoder) else load(encoder, command=command)
        self._stats: dict[str, float] = {}
        options.update(batch_size=batch_size, mode=mode, seed=seed)
        if self._ranks > 1:
            options["shard"] = {"index": self._rank, "count": self._ranks}
        if self._gpu is not None:
            options.update(device=f"cuda:{self._gpu}", output="device")
        self._request = {**file_arguments(options), "flags": words_of(flags)}
        drop_remainder = bool(options.get("drop_remainder", "--drop-remainder" in self._request["flags"]))
        self._batching = f"world_size={self._ranks}, batch_size={batch_size}, drop_remainder={drop_remainder}"
        # With no word from the launcher, a machine has a rank for each GPU, or else all of them.
        self._request["ranks"] = local_ranks(min(self._ranks, torch.cuda.device_count() or self._ranks))
        self._source: list[str] | Held
        if is_frame(inputs):
            client, _ = self.encoder._locate()
            self._source = Held(client, client.call("upload", frame=inputs).result["id"])
        else:
            self._source = paths_of(inputs)
        self._name = secrets.token_hex(8)
        self._passes = 0
        self._length: tuple[int, int] | None = None

    @property
    def stats(self) -> dict[str, float]:
        """Of the latest pass in this process, as of its latest batch."""
        return {in_snake_case(name): value for name, value in self._stats.items()}

    def __len__(self) -> int:
        """The steps of a whole epoch, or at most that where a lone rank skips bad rows. It may count the rows."""
        if self._length is None or self._length[0] != self.epoch:
            folder = self._request["folder"]
            paths = [Path(folder, path) for path in self._source] if isinstance(self._source, list) else []
            if any(path.is_fifo() or path.is_char_device() for path in paths):
                raise _UnsizedError("a pipe has no length. Read a file.")
            client, request = self._locate()
            self._length = (self.epoch, client.call_with_files("countSteps", **request))
        return self._length[1]

    def state_dict(self) -> dict[str, Any]:
        state = super().state_dict()
        if state["taken"] > 0 and not state["loader"]:
            raise SerrateError("a state needs a source that can be read again. Use files or a frame.")
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if isinstance(state, Mapping) and state.get("is_cut"):
            raise SerrateError("the state was taken between the pieces of one batch. Resume from another.")
        super().load_state_dict(state)

    def _locate(self) -> tuple[Client, dict[str, Any]]:
        client, held = self.encoder._locate()
        if not isinstance(self._source, Held):
            return client, {**self._request, "encoder": held.id, "source": self._source}
        if self._source.client() is not client:
            raise SerrateError("the dataset's frame ended with the process that made it. Make the dataset again.")
        return client, {**self._request, "encoder": held.id, "source": self._source.id}

    def _pass(self, position: Position, is_of_worker: bool) -> Iterator[Tensors]:
        info = get_worker_info()
        if info is not None and self._gpu is not None:
            raise SerrateError(
                'device="cuda" needs no workers, and they cannot hand its batches on. Set num_workers=0.'
            )
        self._passes += 1
        # The workers of one iteration agree on this, and differ from any other's.
        iteration = secrets.token_hex(8) if info is None else (info.seed - info.id, info.num_workers, self._passes)
        start = None if is_of_worker else position
        return self._read(position, repr((self._name, iteration, position["epoch"], start)), is_of_worker)

    def _read(self, position: Position, key: str, is_of_worker: bool) -> Iterator[Tensors]:
        worker, workers = find_worker()
        client, request = self._locate()
        request["options"] = {**request["options"], "epoch": position["epoch"]}
        info = {"worker": worker, "workers": workers, "resume": dict(position), "isOwnResume": is_of_worker}
        steps: deque[dict[str, Any]] = deque()

        def batches() -> Iterator[Tensors]:
            try:
                for batch, step in read_pass(client, {**request, "key": key, "workerInfo": info}, self._gpu):
                    steps.append(step)
                    yield batch
            except SerrateError as error:
                if get_worker_info() is not None:
                    note_fields(error)
                raise

        # Only skipped rows, or too few, leave a rank a step with none.
        checked = without_empty(batches(), _cut) if self._ranks > 1 else ((one, True) for one in batches())
        for batch, is_whole in checked:
            step = steps.popleft()
            position.update(step["place"], loader=step.get("state", position["loader"]), is_cut=not is_whole)
            position["last"] = -1 if get_worker_info() is None else worker
            self._stats = step["stats"]
            if not is_whole:
                message = f"a batch was cut to fill a step that had no rows, so a state of step {position['taken']}"
                warnings.warn(f"{message} cannot resume this rank. Raise batch_size.", SerrateWarning, stacklevel=2)
            yield batch

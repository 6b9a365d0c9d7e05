from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import torch
from torch.utils.data import IterableDataset, get_worker_info

from serrate._batch import Batch
from serrate._error import SerrateError
from serrate._ranks import find_rank, find_worker, rank_in_group
from serrate._torchdata import is_replaying

Position = dict[str, Any]

VERSION = 1
MOST_WORKERS = 1024
# Indices into the tensor that a dataset shares with its copies in a DataLoader's workers. LOADS counts the main
# process's calls of `load_state_dict`, and RESUMED + worker holds the latest of them that the worker has used.
EPOCH, IS_EPOCH_SET, LOADS, HAS_WORKERS, RESUMED = range(5)


def _refuse_late_state() -> Iterator[Batch[torch.Tensor]]:
    """Raises only once it is read, as a persistent worker dies of an error in `iter`."""
    yield from ()
    raise SerrateError("a state was loaded after the persistent workers had started. Make a new DataLoader.")


class Resumable(IterableDataset[Batch[torch.Tensor]]):
    """The epoch of a dataset, and how far its latest pass has got."""

    # The position before a pass.
    START: ClassVar[Position]
    FORMAT: ClassVar[str]
    # The arguments that decide which rows a step takes, as a call would give them.
    _batching: str

    def __init__(self, rank: int | None, world_size: int | None) -> None:
        self._rank, self._ranks = find_rank(rank, world_size)
        self._is_rank_given = rank is not None
        self._shared = torch.zeros(RESUMED + MOST_WORKERS, dtype=torch.int64)
        self._share()
        self._position = {**self.START, "epoch": 0, "is_ended": False}
        self._resume: Position | None = None
        # Which of the main process's loads `_resume` is, or None for one in a worker.
        self._load: int | None = 0
        self._was_pickled_for_replay = False

    @property
    def epoch(self) -> int:
        """The epoch of the next pass."""
        resume = self._pending()
        return int(self._shared[EPOCH] if resume is None else resume["epoch"])

    def set_epoch(self, epoch: int) -> None:
        """Call it on every rank before each pass. A state that was loaded for another epoch is dropped."""
        if epoch != self.epoch:
            self._consume_state()
            self._shared[HAS_WORKERS] = 0
            self._position = {**self.START, "epoch": epoch, "is_ended": False}
        self._shared[EPOCH], self._shared[IS_EPOCH_SET] = epoch, 1

    def state_dict(self) -> dict[str, Any]:
        """Plain JSON that counts the batches handed over. Any one rank's serves all."""
        worker = get_worker_info()
        if worker is None and self._shared[HAS_WORKERS]:
            raise SerrateError(
                "the dataset cannot see how many batches were taken from a DataLoader's workers."
                " Use torchdata's StatefulDataLoader and its state_dict, or num_workers=0."
            )
        own = {"worker": worker.id, "batching": self._batching} if worker else {"worker": -1}
        return {"format": self.FORMAT, "version": VERSION, **self._position, **own}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next pass gives what was left of that epoch, which may be nothing."""
        worker = get_worker_info()
        self._check(state, worker.id if worker else -1)
        self._position = {name: state[name] for name in (*self.START, "epoch", "is_ended")}
        has_moved_on = state["is_ended"] and self._shared[IS_EPOCH_SET] and self._shared[EPOCH] != state["epoch"]
        self._resume = None if has_moved_on else dict(state)
        if not self._shared[IS_EPOCH_SET]:
            self._shared[EPOCH] = state["epoch"]
        if worker is None:
            self._shared[LOADS] += 1
            self._shared[HAS_WORKERS] = 0
        self._load = None if worker else int(self._shared[LOADS])

    def __iter__(self) -> Iterator[Batch[torch.Tensor]]:
        if not self._is_rank_given and (group := rank_in_group()) and group != (self._rank, self._ranks):
            raise SerrateError(
                f"the dataset was made for rank {self._rank} of {self._ranks}, and this is rank {group[0]} of"
                f" {group[1]}. Make it after the process group has started, or give rank and world_size."
            )
        worker = get_worker_info()
        resume = self._pending()
        self._shared[HAS_WORKERS] = worker is not None
        if worker is None and not (resume and resume["is_ended"]):
            self._begin()
            return self._in_main()
        if worker and self._load is not None and self._shared[RESUMED + worker.id] != self._shared[LOADS] != self._load:
            return _refuse_late_state()
        position = self._begin()
        self._consume_state()
        # StatefulDataLoader follows an ended pass with a new iterator, and reads nothing of the first.
        return iter(()) if position["is_ended"] else self._pass(position, resume is not None and resume["worker"] >= 0)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_was_pickled_for_replay": is_replaying()}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._share()

    def _pass(self, position: Position, is_of_worker: bool) -> Iterator[Batch[torch.Tensor]]:
        """Goes on from `position`, which it moves on before it gives each batch."""
        raise NotImplementedError

    def _begin(self) -> Position:
        start = self._pending() or {**self.START, "epoch": self.epoch, "is_ended": False}
        self._position = {name: start[name] for name in (*self.START, "epoch", "is_ended")}
        return self._position

    def _consume_state(self) -> None:
        worker, workers = find_worker()
        self._shared[RESUMED + worker :: workers] = self._shared[LOADS]
        self._resume = None

    def _in_main(self) -> Iterator[Batch[torch.Tensor]]:
        """It starts when it is first read, as trainers make iterators before they set the epoch, and drop some."""
        position = self._begin()
        self._consume_state()
        if not position["is_ended"]:
            yield from self._pass(position, False)
        position["is_ended"] = True

    def _share(self) -> None:
        self._shared.share_memory_()  # type: ignore[no-untyped-call]

    def _pending(self) -> Position | None:
        worker = get_worker_info()
        is_used = self._shared[RESUMED + (worker.id if worker else 0)] == self._load
        return None if self._load is not None and is_used else self._resume

    def _check(self, state: Mapping[str, Any], worker: int) -> None:
        if not isinstance(state, Mapping) or state.get("format") != self.FORMAT:
            raise SerrateError(f"this is no state of a {type(self).__name__}. Pass what its state_dict gave.")
        if isinstance(state.get("version"), int) and state["version"] > VERSION:
            raise SerrateError(f"the state has version {state['version']}, and this reads {VERSION}. Upgrade Serrate.")
        expected = {**self.START, "epoch": 0, "is_ended": False, "worker": 0}
        if any(type(state.get(name)) is not type(value) for name, value in expected.items()):
            raise SerrateError("the state is damaged. Resume from another, or start the epoch afresh.")
        if state["worker"] not in (-1, worker):
            raise SerrateError("this is the state of one worker. Load the StatefulDataLoader's whole state into one.")
        batching = state.get("batching", self._batching)
        if batching != self._batching and (self._was_pickled_for_replay or is_replaying()):
            raise SerrateError(
                f"the state was saved between two snapshots of a StatefulDataLoader, so with {self._batching} rows"
                f" would be lost or repeated. Resume with {batching}. To change these, save at a multiple of"
                " snapshot_every_n_steps, or leave that at 1."
            )

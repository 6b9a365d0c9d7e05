"""What the two samplers share: the input is encoded a column to a thread, and then sampled a batch to a thread."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from criteo_recipe import FIRST_ID, RARE_ID
from trial import Digest, Trial, TrialOptions

Array = NDArray[Any]

# As in sampling/trial.ts.
CHECKED_BATCHES = 2


class Vocabulary:
    def __init__(self, keys: pa.Array) -> None:
        self._keys = keys

    def encode(self, column: pa.ChunkedArray | pa.Array) -> pa.Array:
        """Takes a whole column, because `index_in` builds its hash table anew on every call."""
        is_list = pa.types.is_list(column.type)
        places = pc.index_in(pc.list_flatten(column) if is_list else column, value_set=self._keys)
        ids = places.fill_null(RARE_ID - FIRST_ID).to_numpy() + FIRST_ID
        if not is_list:
            return pa.array(ids)
        offsets = np.concatenate([[0], pc.list_value_length(column).to_numpy()]).cumsum(dtype=np.int32)
        return pa.ListArray.from_arrays(offsets, ids)

    def decode(self, ids: Array) -> Array:
        return np.asarray(self._keys.take(ids - FIRST_ID))


class Jagged(NamedTuple):
    """TorchRec's KeyedJaggedTensor: all rows of the first key, then all rows of the next."""

    keys: list[str]
    values: Array
    lengths: Array

    def feature(self, name: str) -> tuple[Array, Array]:
        """Its ids and its lengths."""
        lengths = self.lengths.reshape(len(self.keys), -1)
        at = self.keys.index(name)
        return self.values[lengths[:at].sum() : lengths[: at + 1].sum()], lengths[at]


def jagged(features: dict[str, Array | pa.ListArray]) -> Jagged:
    """A NumPy array has one id a row."""
    values = [one if isinstance(one, np.ndarray) else one.flatten().to_numpy() for one in features.values()]
    lengths = [
        np.ones(len(one), np.int32) if isinstance(one, np.ndarray) else np.diff(one.offsets.to_numpy())
        for one in features.values()
    ]
    return Jagged(list(features), np.concatenate(values), np.concatenate(lengths))


@dataclass(frozen=True)
class Batch:
    """`rows` counts the sampled rows too."""

    rows: int
    labels: Array
    sparse: Jagged
    item_sparse: Jagged | None = None
    item_dense: Array | None = None
    item_probabilities: Array | None = None


class Sampler(Protocol):
    """`encoders` has a function for each input column but the label. `check` is the twin of sampling/trial.ts's."""

    @property
    def encoders(self) -> Mapping[str, Callable[[pa.ChunkedArray], pa.Array]]: ...
    def sample(self, rows: pa.RecordBatch, random: np.random.Generator) -> Batch: ...
    def check(self, batch: Batch) -> dict[str, Array]: ...


def ensure(holds: bool | np.bool_, rule: str) -> None:
    if not holds:
        raise ValueError(f"A batch breaks the rule that {rule}.")


def read_table(path: str) -> pa.Table:
    return pa.ipc.open_file(Path(path).read_bytes()).read_all()


def sampling_trial(request: TrialOptions, make_sampler: Callable[[pa.Table, pa.Table, int], Sampler]) -> Trial:
    """Vocabularies are fitted and the table is encoded here, untimed and independently of Serrate."""
    workload, size = request.workload, request.workload["batchSize"]
    pa.set_cpu_count(request.threads)
    pool = ThreadPoolExecutor(request.threads)
    source = read_table(workload["input"]["path"])
    sampler = make_sampler(read_table(workload["table"]).combine_chunks(), source, workload["negatives"])

    def each_batch(table: pa.Table, use: Callable[[Batch], Any]) -> Iterator[Any]:
        tasks = {name: pool.submit(encode, table[name]) for name, encode in sampler.encoders.items()}
        rows = pa.record_batch({"click": table["click"].combine_chunks()} | {n: t.result() for n, t in tasks.items()})
        firsts = range(0, len(rows), size)
        return pool.map(
            lambda first: use(sampler.sample(rows.slice(first, size), np.random.default_rng(first))), firsts
        )

    def drain(table: pa.Table) -> int:
        return int(sum(each_batch(table, lambda batch: batch.rows)))

    def digest() -> Digest:
        checked = list(each_batch(source.slice(0, CHECKED_BATCHES * size), sampler.check))
        columns = {name: np.concatenate([fixed[name] for fixed in checked], dtype=np.float64) for name in checked[0]}
        return {
            "exact": {name: hashlib.sha256(one.tobytes()).hexdigest() for name, one in columns.items()},
            "close": {},
        }

    return Trial(
        rows=workload["outputRows"],
        bytes=workload["input"]["bytes"],
        versions={"pyarrow": pa.__version__, "numpy": np.__version__},
        warm_up=lambda: drain(read_table(workload["warmUp"]["path"])),
        run=lambda: drain(source),
        digest=digest,
    )

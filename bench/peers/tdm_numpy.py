"""TDM expansion: NumPy draws row numbers of the encoded tree, and NumPy and pyarrow take and concatenate."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from criteo_recipe import FIRST_ID
from sampling_trial import Array, Batch, Vocabulary, ensure, jagged, sampling_trial
from trial import Trial, TrialOptions

# As in sampling/tdm.ts.
CATEGORIES = 10_000
LEVEL_UNIT = 2**32


class TdmSampler:
    """The nodes come level by level from the root. A node's id is its row, counted from `FIRST_ID`."""

    def __init__(self, nodes: pa.Table, clicks: pa.Table, negatives: int) -> None:
        items = Vocabulary(nodes["item"].chunk(0))
        users, categories = Vocabulary(pc.unique(clicks["user"])), Vocabulary(pc.unique(nodes["category"]))
        self._vocabularies = {"user": users, "history": items, "item": items, "category": categories}
        self.encoders = {name: self._vocabularies[name].encode for name in ["history", "item", "user"]}
        self._negatives = negatives
        self._categories = categories.encode(nodes["category"]).to_numpy()
        self._parents = pc.index_in(nodes["tree_parent"], value_set=nodes["item"]).fill_null(0).to_numpy()
        sizes = np.bincount(nodes["item"].to_numpy() // LEVEL_UNIT)
        # For each level below the root.
        self._starts = sizes.cumsum()[:-1].astype(np.int32)
        self._others = (sizes[1:] - 1).astype(np.int32)

    def _paths(self, leaves: Array) -> Array:
        path = [leaves]
        for _ in self._starts[1:]:
            path.append(self._parents.take(path[-1]))
        return np.stack(path[::-1], axis=1)

    def _draw(self, paths: Array, random: np.random.Generator) -> Array:
        """Floyd's way to draw distinct numbers, for all rows and levels at once. A level that is too small wraps."""
        last = np.maximum(self._others, self._negatives) - self._negatives
        drawn = np.empty((self._negatives, *paths.shape), np.int32)
        for at in range(self._negatives):
            places = (random.random(paths.shape) * (last + at + 1)).astype(np.int32)
            drawn[at] = np.where((drawn[:at] == places).any(axis=0), last + at, places)
        drawn %= self._others
        drawn += self._starts
        drawn += drawn >= paths
        return drawn.transpose(1, 2, 0)

    def sample(self, rows: pa.RecordBatch, random: np.random.Generator) -> Batch:
        leaves = rows["item"].to_numpy() - FIRST_ID
        ensure((leaves >= self._starts[-1]).all(), "each item is a leaf")
        paths = self._paths(leaves)
        blocks = [leaves, paths[:, :-1].ravel(), self._draw(paths, random).ravel()]
        nodes = np.concatenate(blocks)
        origins = np.concatenate([np.arange(len(rows)).repeat(len(block) // len(rows)) for block in blocks])
        added_labels = [np.ones(len(blocks[1]), np.float32), np.zeros(len(blocks[2]), np.float32)]
        features = {
            "user": rows["user"].to_numpy().take(origins),
            "history": pc.take(rows["history"], origins, boundscheck=False),
            "item": nodes + FIRST_ID,
            "category": self._categories.take(nodes),
        }
        return Batch(len(nodes), np.concatenate([rows["click"].to_numpy(), *added_labels]), jagged(features))

    def check(self, batch: Batch) -> dict[str, Array]:
        keys = {name: own.decode(batch.sparse.feature(name)[0]) for name, own in self._vocabularies.items()}
        items, depth = keys["item"], len(self._starts)
        ensure((keys["category"] == items % CATEGORIES).all(), "a node has its own category")
        rows = batch.rows // (depth * (1 + self._negatives))
        paths = np.column_stack([items[rows : rows * depth].reshape(rows, depth - 1), items[:rows]])
        drawn = np.sort(items[rows * depth :].reshape(rows * depth, self._negatives))
        ensure((drawn != paths.reshape(-1, 1)).all(), "no negative is on its row's path")
        return {
            "click": batch.labels,
            "user": keys["user"],
            "history": keys["history"],
            "history lengths": batch.sparse.feature("history")[1],
            "items and positives": items[: rows * depth],
            "levels": items // LEVEL_UNIT,
            "distinct negatives": 1 + np.count_nonzero(np.diff(drawn), axis=1),
        }


def expand(request: TrialOptions) -> Trial:
    return sampling_trial(request, TdmSampler)

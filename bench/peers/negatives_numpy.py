"""Negative sampling: NumPy draws row numbers of the encoded table, and NumPy and pyarrow take and concatenate."""

import threading

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from criteo_recipe import FIRST_ID
from sampling_trial import Array, Batch, Vocabulary, ensure, jagged, sampling_trial
from trial import Trial, TrialOptions


class Flags(threading.local):
    """A flag for each item and thread, which is faster to set, test and clear than `np.isin` is."""

    def __init__(self, items: int) -> None:
        self.is_excluded = np.zeros(items, np.bool_)


def take_short_lists(lists: pa.ListArray, rows: Array) -> pa.ListArray:
    """On short lists in a large table, this is nearly twice as fast as pyarrow's `take`."""
    offsets = lists.offsets.to_numpy()
    starts = offsets.take(rows)
    lengths = offsets.take(rows + 1) - starts
    taken = np.zeros(len(rows) + 1, np.int32)
    lengths.cumsum(out=taken[1:])
    places = (starts - taken[:-1]).repeat(lengths) + np.arange(taken[-1])
    return pa.ListArray.from_arrays(taken, lists.values.to_numpy().take(places))


class NegativeSampler:
    """The table is sorted by key, so finding an item builds nothing. Its id is its row, counted from `FIRST_ID`."""

    def __init__(self, table: pa.Table, clicks: pa.Table, negatives: int) -> None:
        items = table.sort_by("item").combine_chunks()
        self._keys = items["item"].to_numpy()
        self._vocabularies = {
            "user": Vocabulary(pc.unique(clicks["user"])),
            "category": Vocabulary(pc.unique(items["category"])),
            "tags": Vocabulary(pc.unique(pc.list_flatten(items["tags"]))),
        }
        self.encoders = {"item": self._find, "user": self._vocabularies["user"].encode}
        self._negatives = negatives
        self._categories = self._vocabularies["category"].encode(items["category"]).to_numpy()
        self._tags = self._vocabularies["tags"].encode(items["tags"])
        self._prices = items["price"].to_numpy()
        weights = items["weight"].to_numpy().astype(np.float64)
        self._running_weight = weights.cumsum()
        self._probabilities = (weights / self._running_weight[-1]).astype(np.float32)
        self._flags = Flags(len(items))

    def _find(self, column: pa.ChunkedArray) -> pa.Array:
        """Searches for each distinct key once, and in order, which keeps the search in the cache."""
        coded = column.combine_chunks().dictionary_encode()
        keys = coded.dictionary.to_numpy()
        order = keys.argsort()
        rows = np.empty(len(keys), np.int32)
        rows[order] = self._keys.searchsorted(keys[order])
        ensure((self._keys.take(rows, mode="clip") == keys).all(), "each item is in the table")
        return pa.array(rows.take(coded.indices.to_numpy()))

    def _draw(self, excluded: Array, random: np.random.Generator) -> Array:
        """Draws again in place of each excluded item. Sorted points are searched twice as fast."""
        is_excluded = self._flags.is_excluded
        is_excluded[excluded] = True
        parts, missing = [], self._negatives
        while missing > 0:
            points = np.sort(random.random(missing)) * self._running_weight[-1]
            drawn = self._running_weight.searchsorted(points, side="right")
            parts.append(drawn[~is_excluded.take(drawn)])
            missing -= len(parts[-1])
        is_excluded[excluded] = False
        return random.permutation(np.concatenate(parts, dtype=np.int32))

    def sample(self, rows: pa.RecordBatch, random: np.random.Generator) -> Batch:
        clicked = rows["item"].to_numpy()
        items = np.concatenate([clicked, self._draw(clicked, random)])
        features = {
            "item": items + FIRST_ID,
            "category": self._categories.take(items),
            "tags": take_short_lists(self._tags, items),
        }
        return Batch(
            rows=len(items),
            labels=rows["click"].to_numpy(),
            sparse=jagged({"user": rows["user"].to_numpy()}),
            item_sparse=jagged(features),
            item_dense=self._prices.take(items).reshape(-1, 1),
            item_probabilities=self._probabilities.take(items),
        )

    def check(self, batch: Batch) -> dict[str, Array]:
        """An item's features follow from its key, as in sampling/negatives.ts."""
        assert batch.item_sparse is not None and batch.item_dense is not None and batch.item_probabilities is not None
        keys, rows = self._keys.take(batch.item_sparse.feature("item")[0] - FIRST_ID), len(batch.labels)
        tags, tag_counts = batch.item_sparse.feature("tags")
        pairs = [
            (self._vocabularies["category"].decode(batch.item_sparse.feature("category")[0]), keys % 10_007),
            (batch.item_dense.ravel(), keys % 1009),
            (self._vocabularies["tags"].decode(tags), [(key + tag) % 997 for key in keys for tag in range(key % 5, 5)]),
            (tag_counts, 5 - keys % 5),
        ]
        ensure(all(np.array_equal(found, own) for found, own in pairs), "an item has its own features")
        ensure(not np.isin(keys[rows:], keys[:rows]).any(), "no negative is an item of the batch")
        return {
            "click": batch.labels,
            "user": self._vocabularies["user"].decode(batch.sparse.values),
            "input items": keys[:rows],
            "item rows and probabilities": np.array([batch.rows, len(batch.item_probabilities)]),
        }


def sample(request: TrialOptions) -> Trial:
    return sampling_trial(request, NegativeSampler)

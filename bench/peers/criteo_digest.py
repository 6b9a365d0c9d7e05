"""Sums up encoded rows exactly as criteo/batch-digest.ts does."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from criteo_recipe import DENSE, LABEL, SPARSE, EncodedBatch
from trial import Digest

# A dense value is weighted by its row number modulo this prime, so that rows out of order change the sum.
WEIGHT_PERIOD = 1021


def digest_pieces(pieces: Iterable[EncodedBatch]) -> Digest:
    hashes = {name: hashlib.sha256() for name in [LABEL, *SPARSE]}
    sums = dict.fromkeys(DENSE, 0.0)
    first_row = 0
    for piece in pieces:
        weights = np.arange(first_row, first_row + len(piece), dtype=np.float64) % WEIGHT_PERIOD + 1
        for name, checksum in hashes.items():
            checksum.update(typed_column(piece, name, np.int32).tobytes())
        for name in DENSE:
            sums[name] += float((typed_column(piece, name, np.float32) * weights).sum())
        first_row += len(piece)
    return {"exact": {name: checksum.hexdigest() for name, checksum in hashes.items()}, "close": sums}


def typed_column(piece: EncodedBatch, name: str, dtype: type[np.generic]) -> NDArray[Any]:
    """Refuses any other type: converting it here would do part of a peer's work outside the timed part."""
    values = np.asarray(piece[name])
    if values.dtype != dtype:
        raise TypeError(f"{name} is {values.dtype}, not {np.dtype(dtype)}")
    return values

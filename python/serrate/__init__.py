"""Reads the batches that `serrate encode --format arrow` writes. `serrate.torch` has the PyTorch datasets."""

from serrate._batch import Batch, Dense, Features, Sequence, Sparse
from serrate._error import SerrateError
from serrate._reader import read_batches

__all__ = ["Batch", "Dense", "Features", "Sequence", "SerrateError", "Sparse", "read_batches"]

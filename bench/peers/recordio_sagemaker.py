"""RecordIO from the SageMaker SDK, a slice of the matrix to a process."""

import contextlib
import hashlib
import io
import sys
from itertools import pairwise
from multiprocessing.pool import Pool
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from export_trial import TABLES, export_trial
from trial import Digest, Trial, TrialOptions

# The SDK logs to standard output as it loads, and that is where the measurement goes.
with contextlib.redirect_stdout(sys.stderr):
    import sagemaker
    from sagemaker.amazon.common import write_spmatrix_to_sparse_tensor


def export(request: TrialOptions) -> Trial:
    def write(pool: Pool, table: str, out: Path) -> int:
        matrix, labels = one_hot(TABLES[table]), TABLES[table]["rating"].to_numpy()
        ends = [len(labels) * worker // request.threads for worker in range(request.threads + 1)]
        slices = [(matrix[start:end], labels[start:end]) for start, end in pairwise(ends) if start < end]
        out.mkdir(parents=True)
        with (out / "train.protobuf").open("wb") as file:
            file.writelines(pool.starmap(serialise, slices))
        return len(labels)

    return export_trial(request, {"sagemaker": sagemaker.__version__}, write, digest)


def one_hot(ratings: pa.Table) -> csr_matrix:
    """Customers and then products, each as wide as its largest id plus one."""
    customers, products = ratings["customer"].to_numpy(), ratings["product"].to_numpy()
    positions = np.column_stack([customers, customers.max() + 1 + products]).ravel()
    row_starts = np.arange(0, len(positions) + 1, 2)
    shape = (len(ratings), positions.max() + 1)
    return csr_matrix((np.ones(len(positions), np.float32), positions, row_starts), shape)


def serialise(matrix: csr_matrix, labels: NDArray[np.float32]) -> bytes:
    buffer = io.BytesIO()
    write_spmatrix_to_sparse_tensor(buffer, matrix, labels)
    return buffer.getvalue()


def digest(out: Path) -> Digest:
    return {"exact": {"train.protobuf": hashlib.sha256((out / "train.protobuf").read_bytes()).hexdigest()}, "close": {}}

"""Whole batches for PyTorch. Give a dataset to `DataLoader(dataset, batch_size=None)`, or iterate over it."""

from serrate._batch_pickling import register_reducer
from serrate._encode_dataset import EncodeDataset
from serrate._file_dataset import FileDataset
from serrate._shared_batches import SharedBatches
from serrate._torchrec import register_pipelineable

register_pipelineable()
register_reducer()

__all__ = ["EncodeDataset", "FileDataset", "SharedBatches"]

"""PyTorch datasets of whole batches. Give one to `DataLoader(dataset, batch_size=None)`, or iterate over it."""

from serrate._encode_dataset import EncodeDataset
from serrate._file_dataset import FileDataset

__all__ = ["EncodeDataset", "FileDataset"]

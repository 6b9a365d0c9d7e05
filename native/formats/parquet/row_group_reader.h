#pragma once

#include <cstdint>
#include <memory>

#include "formats/parquet/projection.h"
#include "formats/split_reader.h"
#include "io/random_access.h"

namespace serrate::parquet {

struct RowGroupOptions {
  size_t group = 0;
  /// The most rows of a chunk.
  uint32_t block_rows = 1;
  /// What the whole group counts for in the progress.
  uint64_t source_bytes = 0;
  /// The largest page, and the most that a chunk may take of one leaf.
  uint32_t most_bytes = uint32_t{1} << 30;
};

/// Reads one row group, holding a page of each leaf at a time. Damage is thrown by Read.
std::shared_ptr<SplitReader> OpenRowGroup(std::shared_ptr<RandomAccessFile> file,
                                          std::shared_ptr<const Projection> projection, RowGroupOptions options);

}  // namespace serrate::parquet

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "formats/split_reader.h"

namespace serrate {

/// Which rows of a split are wanted, counted among those that its reader wants.
struct RowFilter {
  uint64_t begin = 0;
  uint64_t end = UINT64_MAX;
  /// A byte for each of the first rows from `begin`: 0 leaves it out.
  std::vector<uint8_t> mask;
};

/// Marks the wanted rows of each chunk, and stops after the last. Chunks are read one at a time, as each must know how
/// many rows came before it.
std::shared_ptr<SplitReader> FilterRows(std::shared_ptr<SplitReader> reader, RowFilter filter);

}  // namespace serrate

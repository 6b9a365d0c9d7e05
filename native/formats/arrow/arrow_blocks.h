#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "formats/arrow/arrow_import.h"

namespace serrate {

/// Some rows of one of several record batches.
struct ArrowBlock {
  const ArrowBatch* batch;
  uint32_t begin;
  uint32_t end;
  /// Counted over all the batches.
  uint64_t first_row;

  /// Calls `use` with the rows. An error's row is then counted over all the batches too.
  template <class Use>
  void Read(Arena& arena, const Use& use) const {
    try {
      use(ImportRows(*batch, begin, end, arena));
    } catch (Error& error) {
      if (error.row) *error.row += first_row;
      throw;
    }
  }
};

inline std::vector<ArrowBlock> BlocksOf(std::span<const ArrowBatch> batches, uint32_t block_rows) {
  std::vector<ArrowBlock> blocks;
  uint64_t first_row = 0;
  for (const ArrowBatch& batch : batches) {
    for (uint32_t begin = 0; begin < batch.rows;) {
      const uint32_t rows = std::min(BlockRowsOf(batch, block_rows), batch.rows - begin);
      blocks.push_back({&batch, begin, begin + rows, first_row});
      begin += rows;
      first_row += rows;
    }
  }
  return blocks;
}

}  // namespace serrate

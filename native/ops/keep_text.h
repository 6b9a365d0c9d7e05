#pragma once

#include <cstdint>

#include "core/executor.h"

namespace serrate {

struct TextSizesKernel {
  Leaves leaves;
  uint32_t* sizes;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const { sizes[row] = leaves.TextAt(row).size; }
};

struct CopyTextKernel {
  Leaves leaves;
  const uint32_t* offsets;
  uint8_t* bytes;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    const Bytes text = leaves.TextAt(row);
    if (text.size > 0) memcpy(bytes + offsets[row], text.data, text.size);
  }
};

/// Turns a column of text cells into lists of bytes, which are cut, shuffled and assembled like any encoded column.
template <Executor E>
void KeepText(E& executor, Column& column, Arena& arena) {
  const Leaves cells = column.leaves;
  auto* offsets = arena.Allocate<uint32_t>(cells.count + 1);
  executor.ForEach(cells.count, TextSizesKernel{cells, offsets});
  ScanItems(executor, offsets, cells.count, [=, &executor, &column, &arena](uint32_t size_bytes) {
    auto* bytes = arena.Allocate<uint8_t>(size_bytes);
    executor.Defer(cells.count, CopyTextKernel{cells, offsets, bytes});
    column = {.rows = cells.count, .depth = 1, .leaves = NumberLeaves(LeafType::kUint8, bytes, size_bytes)};
    column.levels[0] = Level{.offsets = offsets, .count = cells.count};
  });
}

}  // namespace serrate

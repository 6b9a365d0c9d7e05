#pragma once

#include <cstdint>

#include "core/column.h"
#include "core/executor.h"

namespace serrate {

/// Makes the columns of one chunk readable by an executor's kernels.
template <Executor E>
class ColumnPlacer {
 public:
  explicit ColumnPlacer(E& executor) : executor_(executor) {}

  Column operator()(Column column) {
    if constexpr (!E::kUsesHostMemory) {
      for (uint32_t depth = 0; depth < column.depth; ++depth) {
        Level& level = column.levels[depth];
        level.offsets = Place(executor_, level.offsets, level.count + 1);
        PlaceValidity(level.validity, level.count);
      }
      PlaceLeaves(column.leaves);
      if (column.weighted) PlaceLeaves(column.weights);
    }
    return column;
  }

 private:
  void PlaceValidity(Validity& validity, uint32_t count) {
    validity.bits = Place(executor_, validity.bits, (size_t{validity.first_bit} + count + 7) / 8);
  }

  void PlaceLeaves(Leaves& leaves) {
    const size_t entries = leaves.entry_count;
    leaves.indices = Place(executor_, leaves.indices, leaves.count);
    PlaceValidity(leaves.validity, leaves.entry_count);
    if (leaves.type != LeafType::kText) {
      leaves.data = Place(executor_, leaves.data, entries * SizeOf(leaves.type));
      return;
    }
    const bool shares_offsets = leaves.ends == leaves.begins + 1;
    leaves.begins = Place(executor_, leaves.begins, shares_offsets ? entries + 1 : entries);
    leaves.ends = shares_offsets ? leaves.begins + 1 : Place(executor_, leaves.ends, entries);

    // The columns of a text chunk all borrow the same bytes.
    const Bytes text{leaves.data + leaves.first_byte, leaves.end_byte - leaves.first_byte};
    if (text.data != host_text_.data || text.size != host_text_.size) {
      host_text_ = text;
      placed_text_ = Place(executor_, text.data, text.size);
    }
    leaves.data = placed_text_ - leaves.first_byte;
  }

  E& executor_;
  Bytes host_text_;
  const uint8_t* placed_text_ = nullptr;
};

}  // namespace serrate

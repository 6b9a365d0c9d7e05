#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/column.h"
#include "core/error.h"

namespace serrate {

/// One feature or label, as a view of a finished batch.
struct BatchField {
  std::string name;
  /// Float32, int32 or int64.
  LeafType type = LeafType::kFloat32;
  std::span<const uint8_t> values;
  /// Where not empty, row r is the items from offsets[r] to the next. Otherwise it is one item, `stride` values after
  /// the last.
  std::span<const int32_t> offsets;
  size_t stride = 1;
  /// Values in an item.
  size_t width = 1;

  /// Throws unless each of those rows lies within the values.
  void Check(uint32_t first_row, uint32_t end_row) const {
    bool is_whole = offsets.empty() || offsets.size() > end_row;
    for (uint32_t row = first_row; is_whole && !offsets.empty() && row < end_row; ++row) {
      is_whole = offsets[row] >= 0 && offsets[row] <= offsets[row + 1];
    }
    if (is_whole && (first_row == end_row || End(end_row - 1) <= values.size() / SizeOf(type))) return;
    throw Error(ErrorCode::kBadData, "the arrays of " + Quoted(name) + " do not agree. Write the batch unchanged.");
  }

  size_t Begin(uint32_t row) const { return offsets.empty() ? row * stride : offsets[row] * width; }
  size_t End(uint32_t row) const { return offsets.empty() ? row * stride + width : offsets[row + 1] * width; }

  /// Calls `visit` with the values as an array of their type.
  template <class Visit>
  auto Typed(const Visit& visit) const {
    if (type == LeafType::kInt32) return visit(reinterpret_cast<const int32_t*>(values.data()));
    if (type == LeafType::kInt64) return visit(reinterpret_cast<const int64_t*>(values.data()));
    return visit(reinterpret_cast<const float*>(values.data()));
  }

  /// Calls `visit` with each value of some rows, in order.
  template <class Visit>
  void ForEach(uint32_t first_row, uint32_t end_row, const Visit& visit) const {
    Typed([&](const auto* typed) {
      const uint32_t run_rows = !offsets.empty() || stride == width ? end_row - first_row : 1;
      for (uint32_t row = first_row; row < end_row; row += run_rows) {
        for (size_t at = Begin(row), end = End(row + run_rows - 1); at < end; ++at) visit(typed[at]);
      }
    });
  }
};

}  // namespace serrate

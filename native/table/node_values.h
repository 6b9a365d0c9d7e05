#pragma once

#include <cstdint>
#include <span>

#include "table/key_column.h"
#include "table/number_column.h"
#include "table/tree_shape.h"

namespace serrate {

/// What the nodes of a tree take from their items. Missing values take no part, and a node with no other is null.
struct NodeValues {
  const TreeShape& shape;
  /// Each item's row.
  std::span<const uint32_t> item_rows;
  uint32_t threads;

  /// The most frequent value; among equals the smallest in a column of numbers, and else the earliest item's.
  /// The column keeps its type, or is text where its blocks disagree on that.
  Array Modes(const TableColumns& source, uint32_t input, const KeyColumn& column) const;
  /// An int64, rounded half to even, or a float64.
  Array Means(const NumberColumn& column) const;
};

}  // namespace serrate

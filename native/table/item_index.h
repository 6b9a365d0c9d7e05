#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ops/vocabulary.h"
#include "table/table.h"

namespace serrate {

/// The distinct items of a table, numbered from 0. A tree's are numbered level by level, so that each level, and the
/// children of each node, are a run of numbers.
struct ItemIndex {
  /// Each key's id is its item's number.
  std::shared_ptr<Vocabulary> keys;
  /// The first row of each item, and the item of each row.
  std::vector<uint32_t> first_rows;
  std::vector<uint32_t> items_of_rows;
  /// Empty where the table has none.
  std::vector<double> weights;

  /// For a tree. The root's parent is kNoIndex, and `level_starts` ends with the count of nodes.
  std::vector<uint32_t> parents;
  std::vector<uint32_t> level_starts;
  /// Those of `keys` that are on the last level, with the same ids.
  std::shared_ptr<Vocabulary> leaf_keys;

  uint32_t size() const { return static_cast<uint32_t>(first_rows.size()); }
};

/// Where each column is among those that are read; kNoIndex where there is none. The ids come first.
struct ItemColumns {
  static constexpr uint32_t kId = 0;
  uint32_t weight = kNoIndex;
  uint32_t parent = kNoIndex;
  uint32_t level = kNoIndex;
  KeyType key_type = KeyType::kText;
};

ItemIndex IndexItems(const TableColumns& source, const ItemColumns& columns);

}  // namespace serrate

#pragma once

#include <cstdint>
#include <memory>

#include "ops/key.h"
#include "table/table.h"

namespace serrate {

struct TreeOptions {
  /// The columns are the ids, then this many attributes with the category first, and then the numeric ones.
  uint32_t attribute_count = 1;
  uint32_t fan_out = 2;
  uint32_t threads = 1;
  /// For the ids: kAuto or kText.
  KeyType key_type = KeyType::kAuto;
};

struct BuiltTree {
  /// A row for each node by ascending code: the items' columns, and then its level, its parent and its code.
  std::shared_ptr<Table> nodes;
  uint32_t levels = 0;
  uint32_t items = 0;
};

/// docs/trees.md has the rules.
BuiltTree BuildTree(const TableColumns& items, const TreeOptions& options);

}  // namespace serrate

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "table/key_numbers.h"
#include "table/table.h"

namespace serrate {

/// The distinct items of each user. Users past the last have none.
struct UserItems {
  std::vector<uint32_t> starts{0};
  std::vector<uint32_t> items;

  uint32_t users() const { return static_cast<uint32_t>(starts.size() - 1); }

  std::span<const uint32_t> Of(uint32_t user) const {
    return user < users() ? std::span(items).subspan(starts[user], starts[user + 1] - starts[user])
                          : std::span<const uint32_t>();
  }
};

/// How to read a table whose columns are the user, the item and perhaps a weight.
struct EdgeRule {
  KeyType user_type = KeyType::kText;
  KeyType item_type = KeyType::kText;
  bool has_weights = false;
  /// Otherwise an edge to an item that is not in the table is passed over.
  bool needs_items = false;
};

/// Lists each user's items by falling weight, and then in the table's order. New users are added to `users`.
UserItems ReadUserItems(const TableColumns& source, const EdgeRule& rule, const Vocabulary& items, KeyNumbers& users);

}  // namespace serrate

#pragma once

#include <cstdint>

#include "table/item_index.h"

namespace serrate {

/// Renumbers the nodes level by level. Throws, naming `parent_input`, unless they form one tree whose leaves are all on
/// its last level.
void OrderByLevel(ItemIndex& index, uint32_t parent_input);

/// For an index that has been ordered.
uint32_t LevelOf(const ItemIndex& index, uint32_t node);

}  // namespace serrate

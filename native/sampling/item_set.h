#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/executor.h"

namespace serrate {

/// Distinct item or user numbers in an executor's memory, by open addressing. A slot holds a member plus 1, or 0.
/// A kernel may add to it or ask it, but not both. With no slots, it is empty and must be left alone.
struct ItemSet {
  uint32_t* slots = nullptr;
  uint32_t last_slot = 0;

  SERRATE_HOST_DEVICE uint32_t HomeOf(uint32_t item) const {
    return static_cast<uint32_t>((item * uint64_t{0x9E3779B97F4A7C15}) >> 32) & last_slot;
  }

  /// Its own, or a free one.
  SERRATE_HOST_DEVICE uint32_t SlotOf(uint32_t item) const {
    uint32_t at = HomeOf(item);
    while (slots[at] != 0 && slots[at] != item + 1) at = (at + 1) & last_slot;
    return at;
  }

  SERRATE_HOST_DEVICE bool Has(uint32_t item) const { return slots[SlotOf(item)] != 0; }

  /// Returns whether it is new.
  SERRATE_HOST_DEVICE bool Add(uint32_t item) const {
    for (uint32_t at = HomeOf(item);; at = (at + 1) & last_slot) {
      const uint32_t found = CompareAndSwap(slots + at, 0, item + 1);
      if (found == 0 || found == item + 1) return found == 0;
    }
  }
};

/// For no more than `most` members, below 2^31. It lasts until Finish.
template <Executor E>
ItemSet NewItemSet(E& executor, uint64_t most) {
  if (most == 0) return {};
  // Most probes miss, and each that meets a full slot is a mispredicted branch, so small sets are kept very sparse.
  constexpr uint64_t kCachedSlots = 1 << 16;
  const uint64_t count = std::bit_ceil(std::max(2 * most + 1, std::min(16 * most, kCachedSlots)));
  const ItemSet set{Scratch<uint32_t>(executor, count), static_cast<uint32_t>(count - 1)};
  executor.Zero(set.slots, count * sizeof(uint32_t));
  return set;
}

struct AddItemsKernel {
  const uint32_t* items;
  ItemSet set;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const { set.Add(items[at]); }
};

}  // namespace serrate

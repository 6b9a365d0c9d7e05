#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/column.h"

namespace serrate {

/// Open addressing. A free slot holds kNoIndex.
struct ItemSetView {
  const uint32_t* slots;
  uint32_t last_slot;

  SERRATE_HOST_DEVICE uint32_t SlotOf(uint32_t item) const {
    auto at = static_cast<uint32_t>((item * uint64_t{0x9E3779B97F4A7C15}) >> 32) & last_slot;
    while (slots[at] != kNoIndex && slots[at] != item) at = (at + 1) & last_slot;
    return at;
  }

  SERRATE_HOST_DEVICE bool Has(uint32_t item) const { return slots[SlotOf(item)] == item; }
};

/// Distinct item or user numbers, gathered on the host.
class ItemSet {
 public:
  /// No more than `most`, below 2^31, will be added.
  explicit ItemSet(uint64_t most) : slots_(SlotsFor(most), kNoIndex) { members_.reserve(most); }

  /// Returns whether it is new.
  bool Add(uint32_t item) {
    uint32_t& slot = slots_[ViewOver(slots_.data()).SlotOf(item)];
    if (slot == item) return false;
    members_.push_back(slot = item);
    return true;
  }

  const std::vector<uint32_t>& members() const { return members_; }
  const std::vector<uint32_t>& slots() const { return slots_; }
  ItemSetView ViewOver(const uint32_t* slots) const { return {slots, static_cast<uint32_t>(slots_.size() - 1)}; }

 private:
  /// Most probes miss, and each that meets a full slot is a mispredicted branch, so small sets are kept very sparse.
  static size_t SlotsFor(uint64_t most) {
    constexpr uint64_t kCachedSlots = 1 << 16;
    return std::bit_ceil(std::max(2 * most + 1, std::min(16 * most, kCachedSlots)));
  }

  std::vector<uint32_t> slots_;
  std::vector<uint32_t> members_;
};

}  // namespace serrate

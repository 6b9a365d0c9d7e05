#pragma once

#include <cstdint>
#include <vector>

#include "core/host_device.h"

namespace serrate {

/// Counter-based randomness: a value depends only on the path of numbers that led to it, never on what ran before.
/// Stored loader states depend on these bits.
struct RandomKey {
  uint64_t bits = 0;

  /// Both an independent key and 64 random bits. The mixing is SplitMix64's.
  SERRATE_HOST_DEVICE RandomKey operator[](uint64_t counter) const {
    uint64_t mixed = bits + (counter + 1) * 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return {mixed ^ (mixed >> 31)};
  }

  SERRATE_HOST_DEVICE uint64_t Below(uint64_t limit) const { return MultiplyHigh(bits, limit); }
};

/// A uniform order of the numbers below `count`.
std::vector<uint32_t> ShuffledOrder(RandomKey key, uint32_t count);

}  // namespace serrate

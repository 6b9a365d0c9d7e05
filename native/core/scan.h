#pragma once

#include <cstdint>

namespace serrate {

/// An executor's Scan, for memory that the host can reach.
inline uint64_t ScanOnHost(uint32_t* counts, uint32_t count) {
  uint64_t total = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t next = counts[i];
    counts[i] = static_cast<uint32_t>(total);
    total += next;
  }
  counts[count] = static_cast<uint32_t>(total);
  return total;
}

}  // namespace serrate

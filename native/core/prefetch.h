#pragma once

#include <cstddef>
#include <cstdint>

namespace serrate {

constexpr size_t kLineBytes = 64;
/// The processor's own prefetching stops at the end of each page.
constexpr size_t kMemoryPageBytes = 4096;

/// Starts to fetch the bytes that begin `ahead_bytes` after `start`. They need not exist. GCC would drop a call that
/// only prefetches.
[[gnu::always_inline]] inline void Prefetch(const void* start, size_t ahead_bytes, size_t size_bytes = kLineBytes) {
  const uintptr_t first = reinterpret_cast<uintptr_t>(start) + ahead_bytes;
  for (size_t at = 0; at < size_bytes; at += kLineBytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved past the end of its array.
    __builtin_prefetch(reinterpret_cast<const void*>(first + at));
  }
}

}  // namespace serrate

#pragma once

#include <cstdint>
#include <cstring>

/// Marks a rule that both processors run. Such code never throws or allocates.
#ifdef __CUDACC__
#define SERRATE_HOST_DEVICE __host__ __device__
#else
#define SERRATE_HOST_DEVICE
#endif

namespace serrate {

template <class To, class From>
SERRATE_HOST_DEVICE inline To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

/// Reads a little-endian value at any alignment.
template <class T>
SERRATE_HOST_DEVICE inline T LoadUnaligned(const uint8_t* from) {
  T value;
  memcpy(&value, from, sizeof(T));
  return value;
}

/// The upper half of the 128-bit product.
SERRATE_HOST_DEVICE inline uint64_t MultiplyHigh(uint64_t a, uint64_t b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<uint64_t>((static_cast<unsigned __int128>(a) * b) >> 64);
#endif
}

/// Into the second-level cache, which can wait on more lines at once than the first.
[[gnu::always_inline]] inline void FetchAhead(const void* address) { __builtin_prefetch(address, 0, 2); }

constexpr uint64_t RoundUp(uint64_t value, uint64_t multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace serrate

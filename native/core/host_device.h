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

SERRATE_HOST_DEVICE inline uint32_t CountBits(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// The place of the lowest set bit. There must be one.
SERRATE_HOST_DEVICE inline uint32_t LowestBit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(bits) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

/// Stores `desired` where `*at` is `expected`, and returns what was there. The host runs a kernel on one thread.
SERRATE_HOST_DEVICE inline uint32_t CompareAndSwap(uint32_t* at, uint32_t expected, uint32_t desired) {
#ifdef __CUDA_ARCH__
  return atomicCAS(at, expected, desired);
#else
  const uint32_t found = *at;
  if (found == expected) *at = desired;
  return found;
#endif
}

SERRATE_HOST_DEVICE inline uint32_t Exchange(uint32_t* at, uint32_t value) {
#ifdef __CUDA_ARCH__
  return atomicExch(at, value);
#else
  const uint32_t found = *at;
  *at = value;
  return found;
#endif
}

SERRATE_HOST_DEVICE inline void AtomicAdd(uint64_t* sum, uint64_t more) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(sum), more);
#else
  *sum += more;
#endif
}

/// Into the second-level cache, which can wait on more lines at once than the first.
[[gnu::always_inline]] inline void FetchAhead(const void* address) { __builtin_prefetch(address, 0, 2); }

constexpr uint64_t RoundUp(uint64_t value, uint64_t multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace serrate

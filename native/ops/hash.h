#pragma once

#include <cstdint>

#include "core/bytes.h"

namespace serrate {

/// MurmurHash64A from the seed of GCC's std::hash, which is what TorchEasyRec hashes with.
SERRATE_HOST_DEVICE inline uint64_t Murmur64a(Bytes key) {
  constexpr uint64_t kSeed = 0xC70F6907;
  constexpr uint64_t kMultiplier = 0xC6A4A7935BD1E995;
  const auto fold = [](uint64_t value) { return value ^ (value >> 47); };
  uint64_t hash = kSeed ^ (key.size * kMultiplier);
  const uint32_t whole = key.size & ~7U;
  for (uint32_t at = 0; at < whole; at += 8) {
    hash = (hash ^ (fold(LoadUnaligned<uint64_t>(key.data + at) * kMultiplier) * kMultiplier)) * kMultiplier;
  }
  const uint32_t left = key.size - whole;
  if (left > 0) {
    uint64_t tail = 0;
    if (whole > 0) {
      tail = LoadUnaligned<uint64_t>(key.data + key.size - 8) >> (64 - 8 * left);
    } else {
      for (uint32_t i = 0; i < left; ++i) tail |= uint64_t{key.data[i]} << (8 * i);
    }
    hash = (hash ^ tail) * kMultiplier;
  }
  return fold(fold(hash) * kMultiplier);
}

}  // namespace serrate

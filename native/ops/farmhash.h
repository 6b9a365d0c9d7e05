#pragma once

#include <cstdint>

#include "core/bytes.h"

namespace serrate {
namespace farm {

constexpr uint64_t kPrime0 = 0xC3A5C85C97CB3127;
constexpr uint64_t kPrime1 = 0xB492B66FBE98F273;
constexpr uint64_t kPrime2 = 0x9AE16A3B2F90404F;

SERRATE_HOST_DEVICE inline uint64_t Word(const uint8_t* at) { return LoadUnaligned<uint64_t>(at); }
SERRATE_HOST_DEVICE inline uint64_t RotateRight(uint64_t value, int bits) {
  return value >> bits | value << (64 - bits);
}
SERRATE_HOST_DEVICE inline uint64_t Fold(uint64_t value) { return value ^ (value >> 47); }

SERRATE_HOST_DEVICE inline uint64_t Join(uint64_t left, uint64_t right, uint64_t factor) {
  return Fold((right ^ Fold((left ^ right) * factor)) * factor) * factor;
}

SERRATE_HOST_DEVICE inline uint64_t UpTo16(const uint8_t* key, uint64_t size, uint64_t factor) {
  if (size >= 8) {
    const uint64_t head = Word(key) + kPrime2;
    const uint64_t tail = Word(key + size - 8);
    return Join(RotateRight(tail, 37) * factor + head, (RotateRight(head, 25) + tail) * factor, factor);
  }
  if (size >= 4) {
    return Join(size + (uint64_t{LoadUnaligned<uint32_t>(key)} << 3), LoadUnaligned<uint32_t>(key + size - 4), factor);
  }
  if (size == 0) return kPrime2;
  const uint64_t front = key[0] + (uint64_t{key[size / 2]} << 8);
  const uint64_t back = size + (uint64_t{key[size - 1]} << 2);
  return Fold(front * kPrime2 ^ back * kPrime0) * kPrime2;
}

SERRATE_HOST_DEVICE inline uint64_t UpTo64(const uint8_t* key, uint64_t size, uint64_t factor) {
  const uint8_t* end = key + size;
  const uint64_t first = Word(key) * (size <= 32 ? kPrime1 : kPrime2);
  const uint64_t second = Word(key + 8);
  const uint64_t last = Word(end - 8) * factor;
  const uint64_t outer = RotateRight(first + second, 43) + RotateRight(last, 30) + Word(end - 16) * kPrime2;
  const uint64_t hash = Join(outer, first + RotateRight(second + kPrime2, 18) + last, factor);
  if (size <= 32) return hash;
  const uint64_t third = Word(key + 16) * factor;
  const uint64_t fourth = Word(key + 24);
  const uint64_t inner = (outer + Word(end - 32)) * factor;
  return Join(RotateRight(third + fourth, 43) + RotateRight(inner, 30) + (hash + Word(end - 24)) * factor,
              third + RotateRight(fourth + first, 18) + inner, factor);
}

struct Pair {
  uint64_t low = 0;
  uint64_t high = 0;
};

SERRATE_HOST_DEVICE inline Pair Absorb32(const uint8_t* at, uint64_t low, uint64_t high) {
  const uint64_t start = low + Word(at);
  const uint64_t sum = start + Word(at + 8) + Word(at + 16);
  return {sum + Word(at + 24), RotateRight(high + start + Word(at + 24), 21) + RotateRight(sum, 44) + start};
}

/// The state that keys of over 64 bytes pass through, 64 bytes at a time.
struct State {
  uint64_t x;
  uint64_t y;
  uint64_t z;
  Pair v;
  Pair w;

  SERRATE_HOST_DEVICE void Absorb64(const uint8_t* at, uint64_t factor, uint64_t weight) {
    const uint64_t next_z = (RotateRight(x + y + v.low + Word(at + 8), 37) * factor) ^ (w.high * weight);
    y = RotateRight(y + v.high + Word(at + 48), 42) * factor + v.low * weight + Word(at + 40);
    x = RotateRight(z + w.low, 33) * factor;
    z = next_z;
    v = Absorb32(at, v.high * factor, z + w.low);
    w = Absorb32(at + 32, x + w.high, y + Word(at + 16));
  }
};

}  // namespace farm

/// FarmHash's Fingerprint64, which is what TensorFlow hashes with. It is written here because kernels must run it.
SERRATE_HOST_DEVICE inline uint64_t Fingerprint64(Bytes key) {
  using farm::Join;
  const uint64_t size = key.size;
  if (size <= 16) return farm::UpTo16(key.data, size, farm::kPrime2 + size * 2);
  if (size <= 64) return farm::UpTo64(key.data, size, farm::kPrime2 + size * 2);

  constexpr uint64_t kSeed = 81;
  constexpr uint64_t kStartY = kSeed * farm::kPrime1 + 113;
  farm::State state{.x = kSeed * farm::kPrime2 + farm::Word(key.data),
                    .y = kStartY,
                    .z = farm::Fold(kStartY * farm::kPrime2 + 113) * farm::kPrime2};
  for (uint64_t at = 0; at + 64 < size; at += 64) state.Absorb64(key.data + at, farm::kPrime1, 1);
  const uint64_t factor = farm::kPrime1 + ((state.z & 0xFF) << 1);
  state.w.low += (size - 1) & 63;
  state.v.low += state.w.low;
  state.w.low += state.v.low;
  state.Absorb64(key.data + size - 64, factor, 9);
  return Join(Join(state.v.low, state.w.low, factor) + farm::Fold(state.y) * farm::kPrime0 + state.z,
              Join(state.v.high, state.w.high, factor) + state.x, factor);
}

}  // namespace serrate

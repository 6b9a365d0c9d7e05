#pragma once

#include <bit>
#include <cstdint>

#include "ops/hash.h"
#include "ops/key.h"

namespace serrate {

/// Tables hold keys as 64-bit words, of three kinds:
/// - A key of up to 8 bytes with no NUL is its own word. The empty key is 0.
/// - A number of 9 to 16 digits is its value above 9 zero bits, so that an integer column needs no formatting.
/// - Any other key is long. Its word is a hash, and a match must be confirmed by its bytes.
/// The first two are exact: equal words are equal keys. Only the first has a low byte other than 0.
constexpr int kTagWidth = 9;
constexpr uint64_t kTagBits = (1U << kTagWidth) - 1;
constexpr uint64_t kLongTag = 0x100;
constexpr uint64_t kTenTo8 = 100000000;
constexpr uint64_t kTenTo16 = kTenTo8 * kTenTo8;

SERRATE_HOST_DEVICE inline bool IsLongWord(uint64_t word) { return (word & kTagBits) == kLongTag; }

SERRATE_HOST_DEVICE inline uint64_t LongWordOf(Bytes key) { return (Murmur64a(key) & ~kTagBits) | kLongTag; }

/// The number that eight digit values spell, the first in the lowest byte.
SERRATE_HOST_DEVICE inline uint64_t JoinDigits(uint64_t digits) {
  const uint64_t twos = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  const uint64_t fours = (twos * 100 + (twos >> 16)) & 0x0000FFFF0000FFFF;
  return (fours * 10000 + (fours >> 32)) & UINT32_MAX;
}

/// For a key of over 8 bytes.
SERRATE_HOST_DEVICE inline uint64_t WordOfLonger(Bytes key) {
  constexpr uint64_t kEveryByte = 0x0101010101010101;
  if (key.size > 16 || key.data[0] == '0') return LongWordOf(key);
  const uint64_t upper = (LoadUnaligned<uint64_t>(key.data) ^ ('0' * kEveryByte)) << (8 * (16 - key.size));
  const uint64_t lower = LoadUnaligned<uint64_t>(key.data + key.size - 8) ^ ('0' * kEveryByte);
  // Adding 118 sets the top bit of a byte from 10 up.
  const uint64_t strays = upper | lower | (upper + 118 * kEveryByte) | (lower + 118 * kEveryByte);
  if ((strays & (0x80 * kEveryByte)) != 0) return LongWordOf(key);
  return (JoinDigits(upper) * kTenTo8 + JoinDigits(lower)) << kTagWidth;
}

SERRATE_HOST_DEVICE inline uint64_t WordOf(Bytes key) {
  if (key.size > sizeof(uint64_t)) return WordOfLonger(key);
  uint64_t word = 0;
  for (uint32_t i = 0; i < key.size; ++i) {
    if (key.data[i] == 0) return LongWordOf(key);
    word |= uint64_t{key.data[i]} << (8 * i);
  }
  return word;
}

/// The key of an exact word.
inline Bytes KeyOfWord(uint64_t word, KeyBuffer& buffer) {
  if (word != 0 && (word & kTagBits) == 0) return FormatInteger({word >> kTagWidth}, buffer);
  memcpy(buffer.data(), &word, sizeof(word));
  return {buffer.data(), static_cast<uint32_t>((std::bit_width(word) + 7) / 8)};
}

/// Odd multipliers with well-spread bits. The first is 2^32 over the golden ratio. No stored format depends on them.
constexpr uint32_t kMixLow = 0x9E3779B1;
constexpr uint32_t kMixHigh = 0x85EBCA77;
constexpr uint32_t kMixLast = 0xC2B2AE3D;

/// A word's hash, whose high bits choose a bucket. It multiplies only 32-bit halves, as AVX2 and GPUs can.
SERRATE_HOST_DEVICE inline uint32_t MixWord(uint64_t word) {
  const uint64_t sum = (word & UINT32_MAX) * kMixLow + (word >> 32) * kMixHigh;
  return static_cast<uint32_t>(sum ^ (sum >> 32)) * kMixLast;
}

/// Which of `count` buckets, at most 2^32, a word belongs in.
SERRATE_HOST_DEVICE inline uint64_t HomeAmong(uint64_t word, uint64_t count) { return (MixWord(word) * count) >> 32; }

/// The head of a long key's record. Its bytes follow, and records are addressed in units of 8 bytes.
struct KeyRecord {
  /// The key's id in a lookup table, or its count in a counter.
  int64_t payload;
  uint64_t size;

  SERRATE_HOST_DEVICE Bytes key() const {
    return {reinterpret_cast<const uint8_t*>(this + 1), static_cast<uint32_t>(size)};
  }
  /// With its bytes.
  size_t units() const { return (sizeof(KeyRecord) + size + 7) / 8; }
};

}  // namespace serrate

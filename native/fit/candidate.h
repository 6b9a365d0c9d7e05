#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "ops/key_counter.h"

namespace serrate {

/// A key that may be kept. They sort by falling count, and then by bytes.
struct Candidate {
  Candidate() = default;
  explicit Candidate(const CountedKey& key) : counted(key) {
    // A short key is its own word.
    uint64_t first_bytes = key.word;
    if (key.record != nullptr || (key.word & kTagBits) == 0) {
      KeyBuffer buffer;
      const Bytes bytes = key.Key(buffer);
      first_bytes = 0;
      if (bytes.size > 0) std::memcpy(&first_bytes, bytes.data, std::min<size_t>(bytes.size, sizeof(first_bytes)));
    }
    prefix = __builtin_bswap64(first_bytes);
  }

  bool operator<(const Candidate& other) const {
    if (counted.count != other.counted.count) return counted.count > other.counted.count;
    if (prefix != other.prefix) return prefix < other.prefix;
    KeyBuffer own_buffer;
    KeyBuffer other_buffer;
    return TextOf(counted.Key(own_buffer)) < TextOf(other.counted.Key(other_buffer));
  }

  CountedKey counted{};
  /// The first 8 bytes, big-endian, which settle nearly every tie without a visit to the key.
  uint64_t prefix = 0;
};

/// As std::sort would.
void SortCandidates(std::span<Candidate> candidates);

}  // namespace serrate

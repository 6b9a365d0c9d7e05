#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/bytes.h"
#include "formats/parquet/write_bytes.h"

namespace serrate::parquet::writing {

/// Dictionary-encodes the values of a chunk. It keeps its memory from one chunk to the next.
template <class T>
class DictionaryBuilder {
 public:
  std::span<const T> entries() const { return {entries_.data(), count_}; }
  const uint32_t* indices() const { return indices_.data(); }

  /// Whether `EncodeRange` suits that many values, of which the greatest is `span` above the least.
  static bool IsNarrow(uint64_t span, size_t count) { return span < std::min<uint64_t>(4 * count, kMostRange); }

  /// For integers that lie close together, as ids do. It needs no hashing, and takes no branches.
  void EncodeRange(std::span<const T> values, T least, size_t span) {
    table_.assign(span + 1, 0);
    uint32_t* const table = table_.data();
    T* const entries = RoomIn(entries_, span + 1);
    uint32_t* const indices = RoomIn(indices_, values.size());
    for (const T value : values) table[value - least] = 1;
    uint32_t count = 0;
    for (size_t at = 0; at <= span; ++at) {
      entries[count] = least + at;
      count += std::exchange(table[at], count);
    }
    count_ = count;
    for (size_t at = 0; at < values.size(); ++at) indices[at] = table[values[at] - least];
  }

  /// Entries are in order of first use. Returns false where there are too many, or they collide as only crafted ones
  /// do.
  bool EncodeByHash(std::span<const T> values) {
    T* const entries = RoomIn(entries_, std::min(values.size(), kMostEntries));
    uint32_t* const indices = RoomIn(indices_, values.size());
    size_t collisions_left = kMostCollisionsPerValue * values.size() + kTrialEntries;
    size_t at = 0;
    size_t count = 0;
    // Each round has a larger table, which holds an entry's index plus one and is at most a quarter full.
    for (size_t most_entries = kTrialEntries / 4; at < values.size(); most_entries *= 4) {
      const bool hardly_repeat = count >= kTrialEntries && at - count < count / 64;
      if (most_entries > kMostEntries || hardly_repeat) return false;
      table_.assign(4 * most_entries, 0);
      uint32_t* const table = table_.data();
      const int shift = 64 - std::countr_zero(4 * most_entries);
      const auto slot_of = [&](T value) -> uint32_t* {
        for (size_t slot = Hash(value) >> shift;; slot = (slot + 1) & (4 * most_entries - 1)) {
          if (table[slot] == 0 || entries[table[slot] - 1] == value) return table + slot;
          if (--collisions_left == 0) return nullptr;
        }
      };
      for (size_t entry = 0; entry < count; ++entry) {
        uint32_t* const slot = slot_of(entries[entry]);
        if (slot == nullptr) return false;
        *slot = entry + 1;
      }
      for (; at < values.size(); ++at) {
        uint32_t* const slot = slot_of(values[at]);
        if (slot == nullptr) return false;
        if (*slot == 0) {
          if (count == most_entries) break;
          entries[count++] = values[at];
          *slot = count;
        }
        indices[at] = *slot - 1;
      }
    }
    count_ = count;
    return true;
  }

 private:
  static constexpr size_t kMostRange = 1 << 20;
  static constexpr size_t kMostEntries = 1 << 18;
  static constexpr size_t kTrialEntries = 1 << 12;
  static constexpr size_t kMostCollisionsPerValue = 8;

  /// Its high bits are the good ones.
  static uint64_t Hash(uint64_t bits) { return (bits ^ bits >> 32) * 0x9E3779B97F4A7C15; }

  static uint64_t Hash(std::string_view text) {
    const uint8_t* const bytes = BytesOf(text).data;
    uint64_t hash = text.size();
    if (text.size() < 8) {
      for (size_t at = 0; at < text.size(); ++at) hash = hash << 8 | bytes[at];
      return Hash(hash);
    }
    for (size_t at = 0; at + 8 < text.size(); at += 8) hash = Hash(hash ^ LoadUnaligned<uint64_t>(bytes + at));
    return Hash(hash ^ LoadUnaligned<uint64_t>(bytes + text.size() - 8));
  }

  std::vector<uint32_t> table_;
  std::vector<T> entries_;
  std::vector<uint32_t> indices_;
  size_t count_ = 0;
};

}  // namespace serrate::parquet::writing

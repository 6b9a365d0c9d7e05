#pragma once

#include <array>
#include <cstdint>

#include "ops/key_word.h"

namespace serrate {

constexpr uint32_t kBucketSlots = 5;
/// The key is not in the table.
constexpr int32_t kAbsent = -1;
/// The bucket was full when a key came, so the search goes on in the next.
constexpr int32_t kOverflowed = -2;

/// One cache line. Slots fill from the front, and a free one holds the word 0 and kAbsent.
struct alignas(64) Bucket {
  std::array<uint64_t, kBucketSlots> words;
  /// An exact word's id, or where a long key's record is. The extra last value is the answer when no word matches:
  /// kAbsent or kOverflowed.
  std::array<int32_t, kBucketSlots + 1> values;
};

/// Borrows a table. Safe from many threads: a fitted vocabulary never changes.
struct VocabularyView {
  const Bucket* buckets = nullptr;
  uint64_t bucket_count = 0;
  const uint64_t* records = nullptr;

  SERRATE_HOST_DEVICE uint64_t HomeOf(uint64_t word) const { return HomeAmong(word, bucket_count); }
  SERRATE_HOST_DEVICE uint64_t After(uint64_t bucket) const { return bucket + 1 == bucket_count ? 0 : bucket + 1; }
  SERRATE_HOST_DEVICE const KeyRecord& RecordAt(int32_t value) const {
    return *reinterpret_cast<const KeyRecord*>(records + value);
  }

  /// The id of the key with that word, or kAbsent. Only a long word needs `key`.
  SERRATE_HOST_DEVICE int32_t Find(uint64_t word, Bytes key) const {
    for (uint64_t at = HomeOf(word);; at = After(at)) {
      const Bucket& bucket = buckets[at];
      for (uint32_t slot = 0; slot < kBucketSlots; ++slot) {
        if (bucket.words[slot] != word) continue;
        if (!IsLongWord(word)) return bucket.values[slot];
        const KeyRecord& record = RecordAt(bucket.values[slot]);
        if (record.key() == key) return static_cast<int32_t>(record.payload);
      }
      if (bucket.values[kBucketSlots] == kAbsent) return kAbsent;
    }
  }
};

/// Keys to ids by a vocabulary.
struct Lookup {
  VocabularyView vocabulary;
  /// Unknown keys are spread over this many ids from `first_unknown_id`. With none, they are faults.
  uint32_t unknown_ids = 0;
  int32_t first_unknown_id = 0;

  SERRATE_HOST_DEVICE Outcome operator()(Bytes key, int64_t& id) const {
    id = vocabulary.Find(WordOf(key), key);
    if (id != kAbsent) return Outcome::kOk;
    if (unknown_ids == 0) return Outcome::kUnknownKey;
    id = first_unknown_id + static_cast<int64_t>(unknown_ids == 1 ? 0 : Murmur64a(key) % unknown_ids);
    return Outcome::kOk;
  }
};

}  // namespace serrate

#include <algorithm>
#include <array>
#include <bit>

#include "ops/avx2.h"
#include "ops/homes.h"
#include "ops/leaf_groups.h"

#ifdef SERRATE_HAS_AVX2

#include <immintrin.h>

namespace serrate {
namespace {

/// The leaf is left to the shared kernel. Like kAbsent and kOverflowed, it is negative.
constexpr int32_t kUnsettled = -3;

/// The value of the first slot that holds the word, or else the bucket's answer for a miss. It has no branch.
SERRATE_AVX2 inline int32_t Probe(const Bucket& bucket, uint64_t word) {
  const __m256i wanted = _mm256_set1_epi64x(static_cast<int64_t>(word));
  const __m256i front = _mm256_cmpeq_epi64(_mm256_load_si256(reinterpret_cast<const __m256i*>(&bucket)), wanted);
  const __m256i back = _mm256_cmpeq_epi64(_mm256_load_si256(reinterpret_cast<const __m256i*>(&bucket) + 1), wanted);
  // The back half's first lane is the fifth word. The bit after it is forced, which hides the lanes that are values.
  const auto matches = static_cast<uint32_t>(_mm256_movemask_pd(_mm256_castsi256_pd(front)) |
                                             _mm256_movemask_pd(_mm256_castsi256_pd(back)) << 4);
  return bucket.values[_tzcnt_u32(matches | 1U << kBucketSlots)];
}

/// Looks up groups of leaves in stages: words, then buckets, then the few leaves that need more.
class GroupLookup {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the arrays are written before they are read.
  explicit GroupLookup(const LookupKernel& kernel)
      : kernel_(kernel), unknown_id_(kernel.map.unknown_ids == 1 ? kernel.map.first_unknown_id : kUnsettled) {
    int64_t id = kNoId;
    const bool is_known =
        kernel.rule.has_fill ? kernel.map(kernel.rule.fill, id) == Outcome::kOk : kernel.output.has_missing != nullptr;
    missing_id_ = is_known ? static_cast<int32_t>(id) : kUnsettled;
  }

  SERRATE_AVX2 void Run(const LeafGroup& group) {
    const bool has_irregular = LoadWords(InstructionSet::kAvx2, group, kernel_.rule, words_.data());
    int32_t* ids =
        kernel_.output.is_int64 ? narrow_ids_.data() : static_cast<int32_t*>(kernel_.output.ids) + group.first;
    ProbeAll(group.count, ids, SourceAfter(group));
    if (has_irregular) ConfirmLongKeys(group, ids);
    const bool has_negative = ReplaceMisses(group.count, ids);
    if (kernel_.output.is_int64) std::copy_n(ids, group.count, static_cast<int64_t*>(kernel_.output.ids) + group.first);
    if (has_negative) SettleRest(group, ids);
  }

 private:
  SERRATE_AVX2 void ProbeAll(uint32_t count, int32_t* __restrict ids, const uint8_t* next_source) const {
    const Bucket* buckets = kernel_.map.vocabulary.buckets;
    const Homes homes(words_.data(), count, kernel_.map.vocabulary.bucket_count);
    for (size_t at = 0; at < Homes::kAhead; ++at) __builtin_prefetch(buckets + homes[at]);
    const auto probe = [&](size_t at) SERRATE_AVX2 {
      __builtin_prefetch(buckets + homes[at + Homes::kAhead]);
      ids[at] = Probe(buckets[homes[at]], words_[at]);
    };
    size_t at = 0;
    for (; at + 8 <= count; at += 8) {
      __builtin_prefetch(next_source + at * sizeof(uint64_t), 0, 2);
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i) probe(at + i);
    }
    for (; at < count; ++at) probe(at);
  }

  /// Where the next group's keys probably start, so that reading them overlaps the probes. It is only ever prefetched.
  const uint8_t* SourceAfter(const LeafGroup& group) const {
    const Leaves& leaves = group.leaves;
    const size_t next = group.first + group.count;
    if (leaves.indices != nullptr || next == leaves.count) return reinterpret_cast<const uint8_t*>(words_.data());
    return leaves.data + (leaves.type == LeafType::kText ? leaves.begins[next] : next * SizeOf(leaves.type));
  }

  void ConfirmLongKeys(const LeafGroup& group, int32_t* ids) const {
    const VocabularyView& table = kernel_.map.vocabulary;
    for (uint32_t at = 0; at < group.count; ++at) {
      if (IsLongWord(words_[at]) && ids[at] >= 0) __builtin_prefetch(&table.RecordAt(ids[at]));
    }
    for (uint32_t at = 0; at < group.count; ++at) {
      if (words_[at] == kBadWord) ids[at] = kUnsettled;
      if (!IsLongWord(words_[at]) || ids[at] == kAbsent) continue;
      KeyBuffer buffer;
      Bytes key;
      kernel_.rule.Read(group.leaves, group.first + at, buffer, key);
      const bool is_match = ids[at] >= 0 && table.RecordAt(ids[at]).key() == key;
      ids[at] = is_match ? static_cast<int32_t>(table.RecordAt(ids[at]).payload) : table.Find(words_[at], key);
    }
  }

  /// Returns whether any id is still negative.
  SERRATE_AVX2 bool ReplaceMisses(uint32_t count, int32_t* __restrict ids) const {
    const int32_t unknown_id = unknown_id_;
    const int32_t missing_id = missing_id_;
    int32_t all_bits = 0;
    for (uint32_t at = 0; at < count; ++at) {
      const int32_t found = ids[at] == kAbsent ? unknown_id : ids[at];
      ids[at] = words_[at] == 0 ? missing_id : found;
      all_bits |= ids[at];
    }
    return all_bits < 0;
  }

  SERRATE_AVX2 void SettleRest(const LeafGroup& group, const int32_t* ids) const {
    uint32_t at = 0;
    for (; at + 32 <= group.count; at += 32) {
      uint32_t negatives = 0;
      for (uint32_t part = 0; part < 32; part += 8) {
        const __m256 eight = _mm256_loadu_ps(reinterpret_cast<const float*>(ids + at + part));
        negatives |= static_cast<uint32_t>(_mm256_movemask_ps(eight)) << part;
      }
      for (; negatives != 0; negatives &= negatives - 1) Settle(group, at + std::countr_zero(negatives), ids);
    }
    for (; at < group.count; ++at) {
      if (ids[at] < 0) Settle(group, at, ids);
    }
  }

  void Settle(const LeafGroup& group, uint32_t at, const int32_t* ids) const {
    if (ids[at] == kNoId) {
      *kernel_.output.has_missing = 1;
      return;
    }
    int32_t id = ids[at] == kOverflowed ? kernel_.map.vocabulary.Find(words_[at], {}) : kUnsettled;
    if (id == kAbsent) id = unknown_id_;
    id == kUnsettled ? kernel_(group.first + at) : kernel_.output.Put(group.first + at, id);
  }

  const LookupKernel& kernel_;
  int32_t unknown_id_;
  int32_t missing_id_;
  std::array<uint64_t, kGroupLeaves> words_;
  std::array<int32_t, kGroupLeaves> narrow_ids_;
};

}  // namespace

bool RunAvx2Twin(uint32_t count, const LookupKernel& kernel) {
  GroupLookup lookup(kernel);
  for (uint32_t first = 0; first < count; first += kGroupLeaves) {
    lookup.Run({kernel.leaves, first, std::min(kGroupLeaves, count - first)});
  }
  return true;
}

}  // namespace serrate

#endif

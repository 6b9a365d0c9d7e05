#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "core/prefetch.h"
#include "ops/avx2.h"
#include "ops/homes.h"
#include "ops/leaf_groups.h"

#ifdef SERRATE_HAS_AVX2

#include "core/intrinsics.h"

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

SERRATE_AVX512 inline int32_t ProbeWide(const Bucket& bucket, uint64_t word) {
  const uint32_t matches =
      _mm512_cmpeq_epi64_mask(_mm512_load_si512(&bucket), _mm512_set1_epi64(static_cast<int64_t>(word)));
  return bucket.values[_tzcnt_u32(matches | 1U << kBucketSlots)];
}

/// Their buckets are fetched while the group before is probed, which must take as long as a miss to memory.
constexpr uint32_t kLookupLeaves = 256;
static_assert(kLookupLeaves <= 256, "A leaf's place in its group is one byte.");
/// A table of this many buckets soon lies in the L1 cache, and is not prefetched.
constexpr uint64_t kMostNearBuckets = 256;

alignas(64) constexpr std::array<uint8_t, 64> kPlaces = [] {
  std::array<uint8_t, 64> places{};
  std::iota(places.begin(), places.end(), 0);
  return places;
}();

/// Some leaves on their way through the stages.
struct Group {
  alignas(64) std::array<uint64_t, kLookupLeaves> words;
  std::array<const Bucket*, kLookupLeaves> homes;
  std::array<uint8_t, kLookupLeaves> unsettled;
  /// For an output of int64.
  std::array<int32_t, kLookupLeaves> narrow_ids;
  int32_t* ids;
  uint32_t first;
  uint32_t count;
  uint32_t unsettled_count;
  bool has_irregular;
};

/// Probes one group, and prefetches the buckets of the next and the keys of the one after.
template <int32_t (*kProbe)(const Bucket&, uint64_t), bool kPrefetches>
[[gnu::always_inline]] inline void ProbeAll(const Group& group, const Group& next, const uint8_t* source) {
  int32_t* __restrict ids = group.ids;
  const size_t count = group.count;
  const size_t both = std::min(group.count, next.count);
  size_t at = 0;
  for (; at + 8 <= both; at += 8) {
    __builtin_prefetch(source + at * sizeof(uint64_t), 0, 2);
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) {
      if (kPrefetches) __builtin_prefetch(next.homes[at + i]);
      ids[at + i] = kProbe(*group.homes[at + i], group.words[at + i]);
    }
  }
#pragma GCC unroll 8
  for (size_t rest = at; kPrefetches && rest < next.count; ++rest) __builtin_prefetch(next.homes[rest]);
#pragma GCC unroll 8
  for (; at < count; ++at) ids[at] = kProbe(*group.homes[at], group.words[at]);
}

SERRATE_AVX2 void ProbeWithAvx2(const Group& group, const Group& next, const uint8_t* source, bool is_near) {
  is_near ? ProbeAll<Probe, false>(group, next, source) : ProbeAll<Probe, true>(group, next, source);
}

SERRATE_AVX512 void ProbeWithAvx512(const Group& group, const Group& next, const uint8_t* source, bool is_near) {
  is_near ? ProbeAll<ProbeWide, false>(group, next, source) : ProbeAll<ProbeWide, true>(group, next, source);
}

/// Has three groups under way: one's keys are loaded, one is probed, and one's last few leaves are settled. So what
/// each stage prefetches has arrived by the next.
class StagedLookup {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the groups are written before they are read.
  StagedLookup(InstructionSet instruction_set, const LookupKernel& kernel)
      : instruction_set_(instruction_set),
        kernel_(kernel),
        unknown_id_(kernel.map.unknown_ids == 1 ? kernel.map.first_unknown_id : kUnsettled) {
    int64_t id = kNoId;
    const bool is_known =
        kernel.rule.has_fill ? kernel.map(kernel.rule.fill, id) == Outcome::kOk : kernel.output.has_missing != nullptr;
    missing_id_ = is_known ? static_cast<int32_t>(id) : kUnsettled;
  }

  void Run(uint32_t count) {
    Group* loaded = groups_.data();
    Group* probed = loaded + 1;
    Group* settled = loaded + 2;
    probed->count = probed->unsettled_count = settled->count = settled->unsettled_count = 0;
    probed->ids = nullptr;
    for (uint32_t first = 0; first < count || probed->count > 0 || settled->count > 0;) {
      Load(*loaded, first, std::min(kLookupLeaves, count - first));
      first += loaded->count;
      ProbeGroup(*probed, *loaded, count);
      SettleAll(*settled);
      loaded = std::exchange(settled, std::exchange(probed, loaded));
    }
  }

 private:
  void Load(Group& group, uint32_t first, uint32_t count) const {
    const VocabularyView& table = kernel_.map.vocabulary;
    group.first = first;
    group.count = count;
    group.unsettled_count = 0;
    group.ids = kernel_.output.is_int64 ? group.narrow_ids.data() : static_cast<int32_t*>(kernel_.output.ids) + first;
    if (count == 0) return;
    if (IsPackedText(kernel_.leaves))
      Prefetch(kernel_.leaves.begins + first, kMemoryPageBytes, kLookupLeaves * sizeof(uint32_t));
    group.has_irregular = LoadWords(instruction_set_, {kernel_.leaves, first, count}, kernel_.rule, group.words.data());
    FindHomes(instruction_set_, group.words.data(), count, table.buckets, table.bucket_count, group.homes.data());
  }

  void ProbeGroup(Group& group, const Group& next, uint32_t all) const {
    const VocabularyView& table = kernel_.map.vocabulary;
    const bool is_wide = instruction_set_ == InstructionSet::kAvx512;
    (is_wide ? ProbeWithAvx512 : ProbeWithAvx2)(group, next, SourceAfter(next, all),
                                                table.bucket_count <= kMostNearBuckets);
    if (group.count == 0) return;
    if (group.has_irregular) ConfirmLongKeys(group);
    group.unsettled_count = is_wide ? ReplaceMissesWide(group) : ReplaceMisses(group);
    // A search that goes on does so in the next bucket.
    for (const uint32_t at : std::span(group.unsettled).first(group.unsettled_count))
      __builtin_prefetch(group.homes[at] + 1);
    if (kernel_.output.is_int64)
      std::copy_n(group.ids, group.count, static_cast<int64_t*>(kernel_.output.ids) + group.first);
  }

  /// Where later keys probably start, so that reading them overlaps the probes. It is only ever prefetched.
  const uint8_t* SourceAfter(const Group& group, uint32_t all) const {
    const Leaves& leaves = kernel_.leaves;
    const size_t next = size_t{group.first} + group.count + kLookupLeaves;
    if (leaves.indices != nullptr || next >= all) return reinterpret_cast<const uint8_t*>(group.words.data());
    return leaves.data + (leaves.type == LeafType::kText ? leaves.begins[next] : next * SizeOf(leaves.type));
  }

  void ConfirmLongKeys(const Group& group) const {
    const VocabularyView& table = kernel_.map.vocabulary;
    const auto& words = group.words;
    int32_t* ids = group.ids;
    for (uint32_t at = 0; at < group.count; ++at) {
      if (IsLongWord(words[at]) && ids[at] >= 0) __builtin_prefetch(&table.RecordAt(ids[at]));
    }
    for (uint32_t at = 0; at < group.count; ++at) {
      if (words[at] == kBadWord) ids[at] = kUnsettled;
      if (!IsLongWord(words[at]) || ids[at] == kAbsent) continue;
      KeyBuffer buffer;
      Bytes key;
      kernel_.rule.Read(kernel_.leaves, group.first + at, buffer, key);
      const bool is_match = ids[at] >= 0 && table.RecordAt(ids[at]).key() == key;
      ids[at] = is_match ? static_cast<int32_t>(table.RecordAt(ids[at]).payload) : table.Find(words[at], key);
    }
  }

  /// Lists the leaves whose ids are still negative, and returns how many there are.
  SERRATE_AVX2 uint32_t ReplaceMisses(Group& group) const {
    const uint32_t count = group.count;
    int32_t* __restrict ids = group.ids;
    const int32_t unknown_id = unknown_id_;
    const int32_t missing_id = missing_id_;
    int32_t all_bits = 0;
    for (uint32_t at = 0; at < count; ++at) {
      const int32_t found = ids[at] == kAbsent ? unknown_id : ids[at];
      ids[at] = group.words[at] == 0 ? missing_id : found;
      all_bits |= ids[at];
    }
    if (all_bits >= 0) return 0;
    uint32_t listed = 0;
    uint32_t at = 0;
    for (; at + 32 <= count; at += 32) {
      uint32_t negatives = 0;
      for (uint32_t part = 0; part < 32; part += 8) {
        const __m256 eight = _mm256_loadu_ps(reinterpret_cast<const float*>(ids + at + part));
        negatives |= static_cast<uint32_t>(_mm256_movemask_ps(eight)) << part;
      }
      for (; negatives != 0; negatives &= negatives - 1) group.unsettled[listed++] = at + std::countr_zero(negatives);
    }
    for (; at < count; ++at) {
      if (ids[at] < 0) group.unsettled[listed++] = at;
    }
    return listed;
  }

  /// It has no branch on the ids, and notes a missing value itself.
  SERRATE_AVX512 uint32_t ReplaceMissesWide(Group& group) const {
    const uint32_t count = group.count;
    int32_t* __restrict ids = group.ids;
    const __m512i unknown_id = _mm512_set1_epi32(unknown_id_);
    const __m512i missing_id = _mm512_set1_epi32(missing_id_);
    const __m512i absent = _mm512_set1_epi32(kAbsent);
    __m512i places = _mm512_load_si512(kPlaces.data());
    __mmask16 has_no_id = 0;
    uint32_t listed = 0;
    for (uint32_t first = 0; first < count; first += 64) {
      const uint64_t all_inside = _bzhi_u64(UINT64_MAX, std::min(count - first, 64U));
      std::array<__mmask16, 4> parts;
#pragma GCC unroll 4
      for (uint32_t part = 0; part < 64; part += 16) {
        const uint32_t at = first + part;
        const auto inside = static_cast<__mmask16>(all_inside >> part);
        const __m512i low = _mm512_loadu_si512(&group.words[at]);
        const __m512i high = _mm512_loadu_si512(&group.words[at + 8]);
        const __mmask16 is_missing =
            _mm512_kunpackb(_mm512_testn_epi64_mask(high, high), _mm512_testn_epi64_mask(low, low));
        __m512i own = _mm512_maskz_loadu_epi32(inside, ids + at);
        own = _mm512_mask_mov_epi32(own, _mm512_cmpeq_epi32_mask(own, absent), unknown_id);
        own = _mm512_mask_mov_epi32(own, is_missing & inside, missing_id);
        _mm512_mask_storeu_epi32(ids + at, inside, own);
        has_no_id |= _mm512_cmpeq_epi32_mask(own, _mm512_set1_epi32(kNoId));
        parts[part / 16] = _mm512_cmplt_epi32_mask(own, _mm512_set1_epi32(kNoId));
      }
      // Never widen a comparison's mask as an integer: GCC 12 may spill its own bits alone, and read back the whole.
      const __mmask64 unsettled =
          _mm512_kunpackd(_mm512_kunpackw(parts[3], parts[2]), _mm512_kunpackw(parts[1], parts[0]));
      _mm512_storeu_si512(&group.unsettled[listed], _mm512_maskz_compress_epi8(unsettled, places));
      listed += std::popcount(unsettled);
      places = _mm512_add_epi8(places, _mm512_set1_epi8(64));
    }
    if (has_no_id != 0) *kernel_.output.has_missing = 1;
    return listed;
  }

  SERRATE_AVX2 void SettleAll(const Group& group) const {
    for (const uint32_t at : std::span(group.unsettled).first(group.unsettled_count)) Settle(group, at);
  }

  SERRATE_AVX2 void Settle(const Group& group, uint32_t at) const {
    if (group.ids[at] == kNoId) {
      *kernel_.output.has_missing = 1;
      return;
    }
    const VocabularyView& table = kernel_.map.vocabulary;
    int32_t id = group.ids[at];
    for (uint64_t bucket = group.homes[at] - table.buckets; id == kOverflowed;) {
      bucket = table.After(bucket);
      id = Probe(table.buckets[bucket], group.words[at]);
    }
    id = id == kAbsent ? unknown_id_ : id;
    id == kUnsettled ? kernel_(group.first + at) : kernel_.output.Put(group.first + at, id);
  }

  InstructionSet instruction_set_;
  const LookupKernel& kernel_;
  int32_t unknown_id_;
  int32_t missing_id_;
  std::array<Group, 3> groups_;
};

}  // namespace

bool RunAvx2Twin(uint32_t count, const LookupKernel& kernel) {
  StagedLookup(InstructionSet::kAvx2, kernel).Run(count);
  return true;
}

bool RunAvx512Twin(uint32_t count, const LookupKernel& kernel) {
  StagedLookup(InstructionSet::kAvx512, kernel).Run(count);
  return true;
}

}  // namespace serrate

#endif

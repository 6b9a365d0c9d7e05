#include <bit>

#include "backend/cpu/leaf_groups.h"
#include "backend/cpu/text_lanes.h"

namespace serrate {
namespace {

bool IsIrregular(uint64_t word) { return IsLongWord(word) || word == kBadWord; }

/// The shared rule, for the leaves [begin, end) of a group.
bool LoadPlainly(const LeafGroup& group, const KeyRule& rule, uint32_t begin, uint32_t end, uint64_t* words) {
  bool has_irregular = false;
  for (uint32_t at = begin; at < end; ++at) {
    KeyBuffer buffer;
    Bytes key;
    const Outcome outcome = rule.Read(group.leaves, group.first + at, buffer, key);
    words[at] = outcome == Outcome::kOk ? WordOf(key) : outcome == Outcome::kMissing ? 0 : kBadWord;
    has_irregular = has_irregular || IsIrregular(words[at]);
  }
  return has_irregular;
}

#ifdef SERRATE_HAS_AVX2

SERRATE_AVX2 bool LoadText(const LeafGroup& group, const KeyRule& rule, uint64_t* words) {
  const TextLanes lanes(group);
  const __m256i ones = _mm256_set1_epi8(-1);
  const __m256i zero = _mm256_setzero_si256();
  bool has_irregular = false;
  uint32_t at = 0;
  for (; at + 8 <= group.count; at += 8) {
    FourCells low;
    FourCells high;
    if (lanes.Load(at, low, high)) {
      const __m256i past_low = _mm256_sllv_epi64(ones, low.bits);
      const __m256i past_high = _mm256_sllv_epi64(ones, high.bits);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(words + at), _mm256_andnot_si256(past_low, low.bytes));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(words + at + 4), _mm256_andnot_si256(past_high, high.bytes));
      const __m256i least =
          _mm256_min_epu8(_mm256_or_si256(low.bytes, past_low), _mm256_or_si256(high.bytes, past_high));
      const bool has_nul = _mm256_movemask_epi8(_mm256_cmpeq_epi8(least, zero)) != 0;
      if (!has_nul) continue;
    }
    for (uint32_t one = at; one < at + 8; ++one) {
      words[one] = WordOf(lanes.TextAt(one));
      has_irregular |= IsLongWord(words[one]);
    }
  }
  return LoadPlainly(group, rule, at, group.count, words) || has_irregular;
}

/// The decimal text of a number below 10^8. Each step halves every lane: 4 digits, then 2, then 1.
uint64_t WordOfSmallInteger(uint64_t value) {
  const uint64_t upper = (value * 109951163) >> 40;
  const uint64_t fours = upper | (value - upper * 10000) << 32;
  const uint64_t hundreds = ((fours * 10486) >> 20) & 0x0000007F0000007F;
  const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const uint64_t tens = ((twos * 103) >> 10) & 0x000F000F000F000F;
  const uint64_t digits = tens | (twos - tens * 10) << 8;
  const int leading_zero_bits = std::countr_zero(digits | uint64_t{1} << 56) & 56;
  return (digits | 0x3030303030303030) >> leading_zero_bits;
}

template <class T>
SERRATE_AVX2 bool LoadIntegers(const LeafGroup& group, const KeyRule& rule, uint64_t* words) {
  const Leaves leaves = group.leaves;
  const uint32_t first = group.first;
  const uint32_t count = group.count;
  bool has_irregular = false;
  const auto load = [&](uint32_t at, uint64_t value) {
    if (value >= kTenTo16) {
      has_irregular |= LoadPlainly(group, rule, at, at + 1, words);
    } else {
      words[at] = value < kTenTo8 ? WordOfSmallInteger(value) : value << kTagWidth;
    }
  };
  if (leaves.indices == nullptr && leaves.validity.bits == nullptr) {
    for (uint32_t at = 0; at < count; ++at) load(at, static_cast<uint64_t>(leaves.As<T>()[first + at]));
    return has_irregular;
  }
  for (uint32_t at = 0; at < count; ++at) {
    const uint32_t entry = leaves.EntryOf(first + at);
    words[at] = 0;
    if (entry != kNoIndex) load(at, static_cast<uint64_t>(leaves.As<T>()[entry]));
  }
  return has_irregular;
}

#endif

}  // namespace

bool LoadWords([[maybe_unused]] InstructionSet instruction_set, const LeafGroup& group, const KeyRule& rule,
               uint64_t* words) {
#ifdef SERRATE_HAS_AVX2
  if (instruction_set == InstructionSet::kAvx2) {
    const LeafType type = group.leaves.type;
    if (type == LeafType::kText && !rule.is_integer) return LoadText(group, rule, words);
    if (type == LeafType::kInt32) return LoadIntegers<int32_t>(group, rule, words);
    if (type == LeafType::kUint32) return LoadIntegers<uint32_t>(group, rule, words);
    if (type == LeafType::kInt64 || type == LeafType::kUint64) return LoadIntegers<uint64_t>(group, rule, words);
  }
#endif
  return LoadPlainly(group, rule, 0, group.count, words);
}

}  // namespace serrate

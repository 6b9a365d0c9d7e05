#include <array>
#include <bit>
#include <type_traits>

#include "core/prefetch.h"
#include "ops/leaf_groups.h"
#include "ops/text_lanes.h"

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

/// All ones in each byte that is NUL or a point. A key with either is left to the shared rule.
SERRATE_AVX2 inline __m256i AwkwardBytes(__m256i bytes) {
  return _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()),
                         _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('.')));
}

/// Stores the words of four cells of up to 16 bytes, given their second 8 bytes too. Returns a bit for each that is
/// neither short nor a number, whose word is then wrong.
SERRATE_AVX2 inline uint32_t StoreMixedWords(const FourCells& cells, __m256i second, uint64_t* words) {
  const __m256i zero = _mm256_setzero_si256();
  const __m256i past = _mm256_sllv_epi64(_mm256_set1_epi8(-1), cells.bits);
  const __m256i awkward = AwkwardBytes(_mm256_or_si256(cells.bytes, past));

  // All 16 bytes shift up, until the last digit is the top one.
  const __m256i first_digits = _mm256_xor_si256(cells.bytes, _mm256_set1_epi8('0'));
  const __m256i shift = _mm256_sub_epi64(_mm256_set1_epi64x(128), cells.bits);
  const __m256i upper = _mm256_sllv_epi64(first_digits, shift);
  const __m256i lower =
      _mm256_or_si256(_mm256_sllv_epi64(_mm256_xor_si256(second, _mm256_set1_epi8('0')), shift),
                      _mm256_srlv_epi64(first_digits, _mm256_sub_epi64(cells.bits, _mm256_set1_epi64x(64))));
  const __m256i leading_zero = _mm256_cmpeq_epi64(_mm256_slli_epi64(first_digits, 56), zero);
  const __m256i strays =
      _mm256_or_si256(_mm256_subs_epu8(_mm256_max_epu8(upper, lower), _mm256_set1_epi8(9)), leading_zero);
  const __m256i number =
      _mm256_add_epi64(_mm256_mul_epu32(JoinDigitLanes(upper), _mm256_set1_epi64x(kTenTo8)), JoinDigitLanes(lower));

  const __m256i is_longer = _mm256_cmpgt_epi64(cells.bits, _mm256_set1_epi64x(64));
  const __m256i word =
      _mm256_blendv_epi8(_mm256_andnot_si256(past, cells.bytes), _mm256_slli_epi64(number, kTagWidth), is_longer);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(words), word);
  const __m256i is_right = _mm256_cmpeq_epi64(_mm256_blendv_epi8(awkward, strays, is_longer), zero);
  return static_cast<uint32_t>(_mm256_movemask_pd(_mm256_castsi256_pd(is_right))) ^ 0xFU;
}

/// Stores the words of eight cells of up to 8 bytes. Returns false if one holds an awkward byte.
SERRATE_AVX2 inline bool StoreShortWords(const FourCells& low, const FourCells& high, uint64_t* words) {
  const __m256i past_low = _mm256_sllv_epi64(_mm256_set1_epi8(-1), low.bits);
  const __m256i past_high = _mm256_sllv_epi64(_mm256_set1_epi8(-1), high.bits);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(words), _mm256_andnot_si256(past_low, low.bytes));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(words + 4), _mm256_andnot_si256(past_high, high.bytes));
  const __m256i filled_low = _mm256_or_si256(low.bytes, past_low);
  const __m256i filled_high = _mm256_or_si256(high.bytes, past_high);
  // Letters and digits lie above both.
  const __m256i below = _mm256_subs_epu8(_mm256_set1_epi8('.' + 1), _mm256_min_epu8(filled_low, filled_high));
  return _mm256_testz_si256(below, below) != 0 ||
         _mm256_movemask_epi8(_mm256_or_si256(AwkwardBytes(filled_low), AwkwardBytes(filled_high))) == 0;
}

/// The leaves [at, at + 8). Returns whether any is long.
SERRATE_AVX2 inline bool LoadEight(const TextLanes& lanes, uint32_t at, const KeyRule& rule, uint64_t* words) {
  FourCells low;
  FourCells high;
  if (lanes.Load(at, low, high) && StoreShortWords(low, high, words + at)) return false;
  uint32_t others = 0xFF;
  if (lanes.Load(at, low, high, 16)) {
    others = StoreMixedWords(low, lanes.LoadFour(at, 8), words + at) |
             StoreMixedWords(high, lanes.LoadFour(at + 4, 8), words + at + 4) << 4;
  }
  bool has_long = false;
  for (; others != 0; others &= others - 1) {
    const uint32_t other = at + std::countr_zero(others);
    words[other] = WordOf(rule.KeyOf(lanes.TextAt(other)));
    has_long |= IsLongWord(words[other]);
  }
  return has_long;
}

/// For the leaves from `at` on.
SERRATE_AVX2 bool LoadText(const LeafGroup& group, const KeyRule& rule, uint32_t at, uint64_t* words) {
  const TextLanes lanes(group);
  const uint32_t count = group.count;
  bool has_irregular = false;
  for (; at + 8 <= count; at += 8) has_irregular |= LoadEight(lanes, at, rule, words);
  return LoadPlainly(group, rule, at, count, words) || has_irregular;
}

/// 0 in each byte that is NUL or a point, and in no other.
SERRATE_AVX512 inline __m512i ZeroIfAwkward(__m512i bytes) {
  return _mm512_min_epu8(bytes, _mm512_xor_si512(bytes, _mm512_set1_epi8('.')));
}

/// For cells that lie end to end, as Arrow's do: eight take one load. Returns how many it has stored, which is none
/// unless they are all short and plain.
SERRATE_AVX512 uint32_t LoadPackedText(const LeafGroup& group, uint64_t* __restrict words) {
  constexpr size_t kAheadBytes = 512;
  const Leaves& leaves = group.leaves;
  const uint32_t* offsets = leaves.begins + group.first;
  const uint8_t* data = leaves.data;
  const uint32_t count = group.count / 8 * 8;
  if (offsets[count] - offsets[0] > 8 * count || offsets[count] + sizeof(__m512i) > leaves.end_byte) return 0;
  const __m512i ones = _mm512_set1_epi8(-1);
  __m256i all_spare = _mm256_setzero_si256();
  __m512i least = ones;
#pragma GCC unroll 4
  for (size_t at = 0; at < count; at += 8) {
    const __m256i begins = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(offsets + at));
    const __m256i ends = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(offsets + at + 1));
    const __m256i spare = _mm256_sub_epi32(_mm256_set1_epi32(8), _mm256_sub_epi32(ends, begins));
    all_spare = _mm256_or_si256(all_spare, spare);
    const __mmask64 inside =
        _mm512_movepi8_mask(_mm512_srlv_epi64(ones, _mm512_cvtepu32_epi64(_mm256_slli_epi32(spare, 3))));
    Prefetch(data + offsets[at], kAheadBytes);
    const __m512i bytes = _mm512_maskz_expand_epi8(inside, _mm512_loadu_si512(data + offsets[at]));
    least = _mm512_mask_min_epu8(least, inside, least, ZeroIfAwkward(bytes));
    _mm512_storeu_si512(words + at, bytes);
  }
  if (_mm512_testn_epi8_mask(least, least) != 0 || _mm256_movepi32_mask(all_spare) != 0) return 0;
  if (leaves.validity.bits == nullptr) return count;
  const ValidityLanes validity(leaves.validity, group.first, count);
  for (uint32_t at = 0; at < count; at += 8) {
    _mm512_storeu_si512(words + at, _mm512_maskz_loadu_epi64(validity.Mask(at), words + at));
  }
  return count;
}

/// Stops at the first cells that are not short and plain, and returns how many it has stored.
SERRATE_AVX512 uint32_t LoadShortText(const LeafGroup& group, uint64_t* __restrict words) {
  if (const uint32_t stored = IsPackedText(group.leaves) ? LoadPackedText(group, words) : 0; stored > 0) return stored;
  const TextLanes lanes(group);
  const uint32_t count = group.count;
  const __m512i ones = _mm512_set1_epi8(-1);
  uint32_t at = 0;
  for (EightCells cells; at + 8 <= count && lanes.Load(at, cells); at += 8) {
    const __m512i past = _mm512_sllv_epi64(ones, cells.bits);
    const __m512i filled = _mm512_or_si512(cells.bytes, past);
    const __m512i least = ZeroIfAwkward(filled);
    if (_mm512_testn_epi8_mask(least, least) != 0) break;
    _mm512_storeu_si512(words + at, _mm512_xor_si512(filled, past));
  }
  return at;
}

/// The decimal text of a number below 10^8. Each step halves every lane: 4 digits, then 2, then 1.
/// A multiplication and a shift stand for each division, by 10^4, 100 and 10, and are exact in these ranges.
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

/// Stores the words of four integers of 9 to 16 digits. Returns a bit for each that is any other, whose word is then
/// wrong.
template <class T>
SERRATE_AVX2 inline uint32_t StoreNumberWords(const T* values, uint64_t* words) {
  const auto wide = [&](size_t at) { return static_cast<int64_t>(values[at]); };
  const __m256i four = _mm256_setr_epi64x(wide(0), wide(1), wide(2), wide(3));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(words), _mm256_slli_epi64(four, kTagWidth));
  const __m256i others = _mm256_or_si256(_mm256_cmpgt_epi64(_mm256_set1_epi64x(kTenTo8), four),
                                         _mm256_cmpgt_epi64(four, _mm256_set1_epi64x(kTenTo16 - 1)));
  return static_cast<uint32_t>(_mm256_movemask_pd(_mm256_castsi256_pd(others)));
}

/// WordOfSmallInteger, for each lane.
SERRATE_AVX512 inline __m512i WordsOfSmallIntegers(__m512i values) {
  const __m512i upper = _mm512_srli_epi64(_mm512_mul_epu32(values, _mm512_set1_epi64(109951163)), 40);
  const __m512i lower = _mm512_sub_epi64(values, _mm512_mul_epu32(upper, _mm512_set1_epi64(10000)));
  const __m512i fours = _mm512_or_si512(upper, _mm512_slli_epi64(lower, 32));
  const __m512i hundreds = _mm512_srli_epi16(_mm512_mulhi_epu16(fours, _mm512_set1_epi16(10486)), 4);
  const __m512i rest = _mm512_sub_epi16(fours, _mm512_mullo_epi16(hundreds, _mm512_set1_epi16(100)));
  const __m512i twos = _mm512_or_si512(hundreds, _mm512_slli_epi32(rest, 16));
  const __m512i tens = _mm512_mulhi_epu16(twos, _mm512_set1_epi16(6554));
  const __m512i units = _mm512_sub_epi16(twos, _mm512_mullo_epi16(tens, _mm512_set1_epi16(10)));
  const __m512i digits = _mm512_or_si512(tens, _mm512_slli_epi16(units, 8));
  const __m512i marked = _mm512_or_si512(digits, _mm512_set1_epi64(int64_t{1} << 56));
  const __m512i lowest_bit = _mm512_and_si512(marked, _mm512_sub_epi64(_mm512_setzero_si512(), marked));
  const __m512i leading_zero_bits = _mm512_andnot_si512(_mm512_lzcnt_epi64(lowest_bit), _mm512_set1_epi64(56));
  return _mm512_srlv_epi64(_mm512_or_si512(digits, _mm512_set1_epi8('0')), leading_zero_bits);
}

template <class T>
SERRATE_AVX512 inline __m512i LoadEightIntegers(const T* values) {
  if (sizeof(T) == 8) return _mm512_loadu_si512(values);
  const __m256i narrow = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values));
  return std::is_signed_v<T> ? _mm512_cvtepi32_epi64(narrow) : _mm512_cvtepu32_epi64(narrow);
}

/// Not for a dictionary's leaves.
template <class T>
SERRATE_AVX512 bool LoadIntegersWide(const LeafGroup& group, const KeyRule& rule, uint64_t* words) {
  const T* values = group.leaves.As<T>() + group.first;
  const uint32_t count = group.count;
  const bool has_nulls = group.leaves.validity.bits != nullptr;
  const ValidityLanes validity(group.leaves.validity, group.first, count);
  // Spelling is a long chain, so it is left to a second loop, over the vectors that need it.
  std::array<uint32_t, kGroupLeaves / 8> firsts;
  std::array<__mmask8, kGroupLeaves / 8> unfinished;
  size_t listed = 0;
  uint32_t at = 0;
  for (; at + 8 <= count; at += 8) {
    const __m512i eight = LoadEightIntegers(values + at);
    const __mmask8 present = has_nulls ? validity.Mask(at) : 0xFF;
    _mm512_storeu_si512(words + at, _mm512_maskz_slli_epi64(present, eight, kTagWidth));
    const __mmask8 others = _mm512_mask_cmpge_epu64_mask(present, _mm512_sub_epi64(eight, _mm512_set1_epi64(kTenTo8)),
                                                         _mm512_set1_epi64(kTenTo16 - kTenTo8));
    firsts[listed] = at;
    unfinished[listed] = others;
    listed += others == 0 ? 0 : 1;
  }
  bool has_irregular = false;
  for (size_t next = 0; next < listed; ++next) {
    const uint32_t first = firsts[next];
    const __m512i eight = LoadEightIntegers(values + first);
    _mm512_mask_storeu_epi64(words + first, unfinished[next], WordsOfSmallIntegers(eight));
    if (_mm512_mask_cmpge_epu64_mask(unfinished[next], eight, _mm512_set1_epi64(kTenTo8)) == 0) continue;
    for (uint32_t other = first; other < first + 8; ++other) {
      if (static_cast<uint64_t>(values[other]) < kTenTo16) continue;
      has_irregular |= LoadPlainly(group, rule, other, other + 1, words);
    }
  }
  return LoadPlainly(group, rule, at, count, words) || has_irregular;
}

template <class T>
SERRATE_AVX2 bool LoadIntegers(InstructionSet instruction_set, const LeafGroup& group, const KeyRule& rule,
                               uint64_t* words) {
  const Leaves leaves = group.leaves;
  if (instruction_set == InstructionSet::kAvx512 && leaves.indices == nullptr)
    return LoadIntegersWide<T>(group, rule, words);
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
    const T* values = leaves.As<T>() + first;
    uint32_t at = 0;
    for (; at + 4 <= count; at += 4) {
      for (uint32_t others = StoreNumberWords(values + at, words + at); others != 0; others &= others - 1) {
        const uint32_t other = at + std::countr_zero(others);
        load(other, static_cast<uint64_t>(values[other]));
      }
    }
    for (; at < count; ++at) load(at, static_cast<uint64_t>(values[at]));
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
  if (instruction_set >= InstructionSet::kAvx2) {
    const LeafType type = group.leaves.type;
    if (type == LeafType::kText && rule.type != KeyType::kInteger) {
      const uint32_t stored = instruction_set == InstructionSet::kAvx512 ? LoadShortText(group, words) : 0;
      return LoadText(group, rule, stored, words);
    }
    if (type == LeafType::kInt32) return LoadIntegers<int32_t>(instruction_set, group, rule, words);
    if (type == LeafType::kUint32) return LoadIntegers<uint32_t>(instruction_set, group, rule, words);
    if (type == LeafType::kInt64 || type == LeafType::kUint64)
      return LoadIntegers<uint64_t>(instruction_set, group, rule, words);
  }
#endif
  return LoadPlainly(group, rule, 0, group.count, words);
}

}  // namespace serrate

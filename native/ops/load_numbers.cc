#include <bit>

#include "ops/leaf_groups.h"
#include "ops/text_lanes.h"

namespace serrate {
namespace {

/// The shared rule, for the leaves [begin, end) of a group.
bool LoadPlainly(const LeafGroup& group, uint32_t begin, uint32_t end, double* numbers) {
  bool all_read = true;
  for (uint32_t at = begin; at < end; ++at) {
    numbers[at] = kNan;
    const Outcome outcome = ReadNumber(ValueAt(group.leaves, group.first + at), group.leaves.decimal, numbers[at]);
    all_read = all_read && (outcome == Outcome::kOk || outcome == Outcome::kMissing);
  }
  return all_read;
}

#ifdef SERRATE_HAS_AVX2

/// Parses four cells of digits, each with an optional minus. Returns a bit for each cell that is anything else.
SERRATE_AVX2 inline uint32_t ParseFour(const FourCells& cells, double* numbers) {
  const __m256i zero = _mm256_setzero_si256();
  const __m256i low_byte = _mm256_set1_epi64x(0xFF);
  const __m256i has_minus =
      _mm256_and_si256(_mm256_cmpeq_epi64(_mm256_and_si256(cells.bytes, low_byte), _mm256_set1_epi64x('-')),
                       _mm256_cmpgt_epi64(cells.bits, _mm256_set1_epi64x(8)));
  // The minus becomes a leading zero, and the shift puts the last digit in the top byte.
  __m256i digits = _mm256_xor_si256(cells.bytes, _mm256_set1_epi8('0'));
  digits = _mm256_andnot_si256(_mm256_and_si256(has_minus, low_byte), digits);
  digits = _mm256_sllv_epi64(digits, _mm256_sub_epi64(_mm256_set1_epi64x(64), cells.bits));
  const __m256i all_digits = _mm256_cmpeq_epi64(_mm256_subs_epu8(digits, _mm256_set1_epi8(9)), zero);

  const __m256i eights = JoinDigitLanes(digits);
  const __m256d two_to_52 = _mm256_set1_pd(0x1p52);
  const __m256d magnitude = _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(eights), two_to_52), two_to_52);
  // All ones is a NaN.
  const __m256i sign_or_nan = _mm256_or_si256(_mm256_slli_epi64(has_minus, 63), _mm256_cmpeq_epi64(cells.bits, zero));
  _mm256_storeu_pd(numbers, _mm256_or_pd(magnitude, _mm256_castsi256_pd(sign_or_nan)));
  return static_cast<uint32_t>(_mm256_movemask_pd(_mm256_castsi256_pd(all_digits))) ^ 0xFU;
}

SERRATE_AVX2 bool LoadText(const LeafGroup& group, double* numbers) {
  const TextLanes lanes(group);
  bool all_read = true;
  uint32_t at = 0;
  for (; at + 8 <= group.count; at += 8) {
    FourCells low;
    FourCells high;
    uint32_t others = 0xFF;
    if (lanes.Load(at, low, high)) others = ParseFour(low, numbers + at) | ParseFour(high, numbers + at + 4) << 4;
    for (; others != 0; others &= others - 1) {
      const uint32_t other = at + std::countr_zero(others);
      all_read &= LoadPlainly(group, other, other + 1, numbers);
    }
  }
  return LoadPlainly(group, at, group.count, numbers) && all_read;
}

template <class T>
bool LoadChosen(const LeafGroup& group, double* numbers) {
  const Leaves leaves = group.leaves;
  for (uint32_t at = 0; at < group.count; ++at) {
    const uint32_t entry = leaves.EntryOf(group.first + at);
    numbers[at] = entry == kNoIndex ? kNan : static_cast<double>(leaves.As<T>()[entry]);
  }
  return true;
}

template <class T>
SERRATE_AVX2 bool LoadTyped(const LeafGroup& group, double* numbers) {
  if (group.leaves.indices != nullptr) return LoadChosen<T>(group, numbers);
  const T* values = group.leaves.As<T>() + group.first;
  const uint32_t count = group.count;
  for (uint32_t at = 0; at < count; ++at) numbers[at] = static_cast<double>(values[at]);
  if (group.leaves.validity.bits == nullptr) return true;

  const ValidityLanes validity(group.leaves.validity, group.first, count);
  uint32_t at = 0;
  for (; at + 8 <= count; at += 8) {
    const __m256i absent = _mm256_cmpeq_epi32(validity.Present(at), _mm256_setzero_si256());
    const __m256d low = _mm256_castsi256_pd(_mm256_cvtepi32_epi64(_mm256_castsi256_si128(absent)));
    const __m256d high = _mm256_castsi256_pd(_mm256_cvtepi32_epi64(_mm256_extracti128_si256(absent, 1)));
    _mm256_storeu_pd(numbers + at, _mm256_or_pd(_mm256_loadu_pd(numbers + at), low));
    _mm256_storeu_pd(numbers + at + 4, _mm256_or_pd(_mm256_loadu_pd(numbers + at + 4), high));
  }
  return LoadPlainly(group, at, count, numbers);
}

#endif

}  // namespace

bool LoadNumbers([[maybe_unused]] InstructionSet instruction_set, const LeafGroup& group, double* numbers) {
#ifdef SERRATE_HAS_AVX2
  if (instruction_set == InstructionSet::kAvx2) {
    const LeafType type = group.leaves.type;
    if (type == LeafType::kText) return LoadText(group, numbers);
    if (type == LeafType::kInt32) return LoadTyped<int32_t>(group, numbers);
    if (type == LeafType::kInt64) return LoadTyped<int64_t>(group, numbers);
    if (type == LeafType::kFloat32) return LoadTyped<float>(group, numbers);
    if (type == LeafType::kFloat64) return LoadTyped<double>(group, numbers);
  }
#endif
  return LoadPlainly(group, 0, group.count, numbers);
}

}  // namespace serrate

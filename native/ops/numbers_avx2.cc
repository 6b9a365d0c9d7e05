#include <algorithm>
#include <array>

#include "core/prefetch.h"
#include "ops/avx2.h"
#include "ops/leaf_groups.h"

#ifdef SERRATE_HAS_AVX2

#include "core/intrinsics.h"

namespace serrate {
namespace {

/// Few enough that the lines of a later group can all be on their way from memory while this one is scaled.
constexpr uint32_t kNumberLeaves = 256;

/// The shared arithmetic, in a loop that the compiler vectorises. Returns whether every result is finite.
template <class Method>
[[gnu::always_inline]] inline bool Scale(const Clip clip, const Method normalize, double fill, const double* numbers,
                                         uint32_t count, float* results) {
  uint32_t not_finite = 0;
  for (uint32_t at = 0; at < count; ++at) {
    const auto result = static_cast<float>(normalize(clip(IsNan(numbers[at]) ? fill : numbers[at])));
    results[at] = result;
    not_finite |= IsFinite(result) ? 0 : 1;
  }
  return not_finite == 0;
}

/// The logarithm of counts, which needs none of LogOfSum's care: where each sum is exactly 1, or from 1.5 to 2^52, it
/// gives the same bits. Two short loops overlap better than one long one.
[[gnu::always_inline]] inline bool Scale(const Clip clip, const Log logarithm, double fill, const double* numbers,
                                         uint32_t count, float* results) {
  std::array<double, kNumberLeaves> powers;
  std::array<double, kNumberLeaves> ratios;
  const double offset = logarithm.offset;
  const double lowest = 1 - offset;
  uint64_t is_unusual = Magnitude(offset) < 0x1p31 && offset == static_cast<int32_t>(offset) ? 0 : 1;
  for (uint32_t at = 0; at < count; ++at) {
    const double x = clip(IsNan(numbers[at]) ? fill : numbers[at]);
    const double sum = x + offset;
    const Reduced reduced = Reduce(sum);
    powers[at] = reduced.power;
    ratios[at] = RatioOf(reduced.excess);
    is_unusual |= (((sum >= 1.5) & (sum <= 0x1p52)) | (x == lowest)) ? 0 : UINT64_MAX;
  }
  if (is_unusual != 0) return Scale<Log>(clip, logarithm, fill, numbers, count, results);
  for (uint32_t at = 0; at < count; ++at) results[at] = static_cast<float>(LogFrom(powers[at], ratios[at]));
  return true;
}

template <class Method>
SERRATE_AVX2 bool ScaleWithAvx2(const Clip& clip, const Method& normalize, double fill, const double* numbers,
                                uint32_t count, float* results) {
  return Scale(clip, normalize, fill, numbers, count, results);
}

template <class Method>
SERRATE_AVX512 bool ScaleWithAvx512(const Clip& clip, const Method& normalize, double fill, const double* numbers,
                                    uint32_t count, float* results) {
  return Scale(clip, normalize, fill, numbers, count, results);
}

/// True only where each number has a logarithm, which takes far less than finding it.
SERRATE_AVX2 bool HaveLogarithms(const NumberRule& rule, double fill, const double* numbers, uint32_t count) {
  const auto* logarithm = std::get_if<Log>(&rule.normalization);
  if (logarithm == nullptr || IsNan(fill) || count != kNumberLeaves) return false;
  // These pass over a NaN in their first operand.
  __m256d least = _mm256_set1_pd(fill);
  __m256d most = least;
  for (uint32_t at = 0; at < count; at += 16) {
    __m256d own_least = _mm256_set1_pd(fill);
    __m256d own_most = own_least;
    for (uint32_t part = at; part < at + 16; part += 4) {
      own_least = _mm256_min_pd(_mm256_loadu_pd(numbers + part), own_least);
      own_most = _mm256_max_pd(_mm256_loadu_pd(numbers + part), own_most);
    }
    least = _mm256_min_pd(own_least, least);
    most = _mm256_max_pd(own_most, most);
  }
  const double lowest_sum = rule.clip(std::min({least[0], least[1], least[2], least[3]})) + logarithm->offset;
  const double highest_sum = rule.clip(std::max({most[0], most[1], most[2], most[3]})) + logarithm->offset;
  return lowest_sum >= 0x1p-52 && highest_sum <= 0x1p52;
}

/// `kept` is for a CheckNumbersKernel.
bool Run(InstructionSet instruction_set, uint32_t count, const NumberKernel& kernel, double* kept = nullptr) {
  const NumberRule& rule = kernel.rule;
  // Without one fill for all, a missing value stays NaN, and so goes to the shared kernel.
  const double fill = rule.fill_count == 1 ? rule.fills[0] : kNan;
  const bool is_plain = kernel.leaves.type != LeafType::kText && kernel.leaves.indices == nullptr;
  const size_t leaf_bytes = SizeOf(kernel.leaves.type);
  std::array<double, kNumberLeaves> own_numbers;
  for (uint32_t first = 0; first < count; first += kNumberLeaves) {
    const LeafGroup group{kernel.leaves, first, std::min(kNumberLeaves, count - first)};
    double* numbers = kept != nullptr ? kept + first : own_numbers.data();
    const bool all_read = LoadNumbers(instruction_set, group, numbers);
    if (is_plain) Prefetch(kernel.leaves.data, (first + 2 * kNumberLeaves) * leaf_bytes, kNumberLeaves * leaf_bytes);
    const auto scale = [&]<class Method>(const Method& normalize) {
      const auto tuned = instruction_set == InstructionSet::kAvx512 ? ScaleWithAvx512<Method> : ScaleWithAvx2<Method>;
      return tuned(rule.clip, normalize, fill, numbers, group.count, kernel.numbers + first);
    };
    if (all_read && kept != nullptr && HaveLogarithms(rule, fill, numbers, group.count)) continue;
    if (all_read && Visit(rule.normalization, scale)) continue;
    for (uint32_t leaf = first; leaf < first + group.count; ++leaf) {
      if (!all_read || !IsFinite(kernel.numbers[leaf])) kernel(leaf);
    }
  }
  return true;
}

}  // namespace

bool RunAvx2Twin(uint32_t count, const NumberKernel& kernel) { return Run(InstructionSet::kAvx2, count, kernel); }
bool RunAvx512Twin(uint32_t count, const NumberKernel& kernel) { return Run(InstructionSet::kAvx512, count, kernel); }

bool RunAvx2Twin(uint32_t count, const CheckNumbersKernel& kernel) {
  return Run(InstructionSet::kAvx2, count, kernel.scaling, kernel.numbers);
}

bool RunAvx512Twin(uint32_t count, const CheckNumbersKernel& kernel) {
  return Run(InstructionSet::kAvx512, count, kernel.scaling, kernel.numbers);
}

}  // namespace serrate

#endif

#include <algorithm>
#include <array>

#include "backend/cpu/leaf_groups.h"
#include "backend/cpu/twins.h"

#ifdef SERRATE_HAS_AVX2

namespace serrate {
namespace {

/// The shared arithmetic, in a loop that the compiler vectorises. Returns whether every result is finite.
template <Normalize kMethod>
SERRATE_AVX2 bool Scale(const Scaling scaling, double fill, const double* numbers, uint32_t count, float* results) {
  uint32_t not_finite = 0;
  for (uint32_t at = 0; at < count; ++at) {
    const auto result = static_cast<float>(scaling.ApplyAs<kMethod>(IsNan(numbers[at]) ? fill : numbers[at]));
    results[at] = result;
    not_finite |= IsFinite(result) ? 0 : 1;
  }
  return not_finite == 0;
}

}  // namespace

bool RunAvx2Twin(uint32_t count, const NumberKernel& kernel) {
  const NumberRule& rule = kernel.rule;
  const Normalize method = rule.scaling.normalize;
  const auto scale = method == Normalize::kLog      ? Scale<Normalize::kLog>
                     : method == Normalize::kLog10  ? Scale<Normalize::kLog10>
                     : method == Normalize::kAffine ? Scale<Normalize::kAffine>
                                                    : Scale<Normalize::kNone>;
  // Without one fill for all, a missing value stays NaN, and so goes to the shared kernel.
  const double fill = rule.fill_count == 1 ? rule.fills[0] : kNan;
  std::array<double, kGroupLeaves> numbers;
  for (uint32_t first = 0; first < count; first += kGroupLeaves) {
    const LeafGroup group{kernel.leaves, first, std::min(kGroupLeaves, count - first)};
    const bool all_read = LoadNumbers(InstructionSet::kAvx2, group, numbers.data());
    if (all_read && scale(rule.scaling, fill, numbers.data(), group.count, kernel.numbers + first)) continue;
    for (uint32_t leaf = first; leaf < first + group.count; ++leaf) {
      if (!all_read || !IsFinite(kernel.numbers[leaf])) kernel(leaf);
    }
  }
  return true;
}

}  // namespace serrate

#endif

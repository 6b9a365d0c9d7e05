#pragma once

#include <cstdint>
#include <vector>

#include "sampling/sampling.h"

namespace serrate {

/// The middle levels that one batch uses, drawn without replacement, and then the leaves' level. Ascending.
inline std::vector<uint32_t> DrawLevels(const Sampling& sampling, RandomKey key) {
  constexpr uint64_t kReciprocalScale = uint64_t{1} << 56;
  const auto middle_levels = static_cast<uint32_t>(sampling.level_counts.size() - 2);
  std::vector<uint64_t> weights(middle_levels + 2);
  uint64_t total = 0;
  for (uint32_t level = 1; level <= middle_levels && sampling.kept_levels < middle_levels; ++level) {
    weights[level] = sampling.level_weights == Sampling::kUniform      ? 1
                     : sampling.level_weights == Sampling::kArithmetic ? level
                                                                       : kReciprocalScale / (middle_levels + 1 - level);
    total += weights[level];
  }
  // A level is kept once its weight is 0.
  for (uint32_t draw = 0; draw < sampling.kept_levels && total > 0; ++draw) {
    uint32_t level = 1;
    for (uint64_t position = key[draw].Below(total); position >= weights[level]; ++level) position -= weights[level];
    total -= weights[level];
    weights[level] = 0;
  }
  std::vector<uint32_t> levels;
  for (uint32_t level = 1; level < weights.size(); ++level) {
    if (weights[level] == 0) levels.push_back(level);
  }
  return levels;
}

}  // namespace serrate

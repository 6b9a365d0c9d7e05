#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "fit/histogram.h"
#include "fit/moments.h"
#include "fit/shared_counts.h"
#include "ops/value.h"

namespace serrate {

/// What a fit gathers about one feature. The mutex guards everything but `counts` and `has_match`.
struct FeatureTally {
  std::mutex mutex;
  /// Values present, and rows or steps that hold none and are not filled.
  uint64_t values = 0;
  uint64_t empty_lists = 0;
  /// Missing values, for each position of a wide feature.
  std::vector<uint64_t> missing;

  /// Of the values present. Only those that the spec needs are there.
  double min = kInfinity;
  double max = -kInfinity;
  std::unique_ptr<Moments> moments;
  std::unique_ptr<Moments> clipped_moments;
  std::unique_ptr<Histogram> histogram;
  bool needs_range = false;
  /// The range is instead of those values, once clipped, that float32 would move by a whole unit or more.
  bool needs_rounded_range = false;
  /// For a sampler's keys: whether any was in its table.
  bool needs_match = false;
  std::atomic<bool> has_match = false;

  /// Shared with the features that share its vocabulary.
  std::shared_ptr<SharedCounts> counts;
};

/// One for each feature. They are the first outputs of the plan.
using Tally = std::vector<std::unique_ptr<FeatureTally>>;

}  // namespace serrate

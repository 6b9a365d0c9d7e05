#pragma once

#include <cstdint>
#include <span>

#include "core/natural.h"

namespace serrate {

/// A count, a sum and a sum of squares with no rounding, so that results cannot depend on the order of the values.
class ExactMoments {
 public:
  /// Adds `count` values from what Moments exported of them.
  void Add(std::span<const uint64_t> words, uint64_t count);
  void Add(double value, uint64_t times);

  /// Both are NaN where there are no values, or an infinite one. The deviation is the population's.
  double Mean() const;
  double Deviation() const;

 private:
  void AddScaled(uint64_t biased_exponent, bool is_negative, const Natural& sum, const Natural& squares);
  Natural SumMagnitude() const { return positive_ < negative_ ? negative_ - positive_ : positive_ - negative_; }

  uint64_t count_ = 0;
  /// The sums of the positive and of the negative values, in units of 2^-1074, of which every double is a multiple.
  Natural positive_;
  Natural negative_;
  Natural squares_;
  bool is_finite_ = true;
};

}  // namespace serrate

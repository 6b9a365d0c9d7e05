#pragma once

#include <cstdint>

#include "ops/faults.h"
#include "ops/id_output.h"
#include "ops/logarithm.h"
#include "ops/parse.h"

namespace serrate {

enum class Normalize : uint8_t {
  kNone,
  kLog,     // ln(x + a)
  kLog10,   // log10(x) above a, otherwise b
  kAffine,  // (x - a) / b: zscore and minmax. Zero spread is an infinite b.
};

/// Clip and normalize.
struct Scaling {
  double min = -kInfinity;
  double max = kInfinity;
  Normalize normalize = Normalize::kNone;
  double a = 0;
  double b = 0;

  SERRATE_HOST_DEVICE double Clip(double x) const {
    const double raised = x < min ? min : x;
    return raised > max ? max : raised;
  }

  /// NaN stays NaN.
  template <Normalize kMethod>
  SERRATE_HOST_DEVICE double ApplyAs(double x) const {
    constexpr double kLog10OfE = 0.4342944819032518;
    x = Clip(x);
    if constexpr (kMethod == Normalize::kLog) return LogOfSum(x, a);
    if constexpr (kMethod == Normalize::kLog10) {
      const double logarithm = LogOfSum(x, 0) * kLog10OfE;
      return x <= a ? b : logarithm;
    }
    if constexpr (kMethod == Normalize::kAffine) return (x - a) / b + 0.0;  // The addition turns -0 into 0.
    return x;
  }

  SERRATE_HOST_DEVICE double Apply(double x) const {
    if (normalize == Normalize::kLog) return ApplyAs<Normalize::kLog>(x);
    if (normalize == Normalize::kLog10) return ApplyAs<Normalize::kLog10>(x);
    return normalize == Normalize::kAffine ? ApplyAs<Normalize::kAffine>(x) : Clip(x);
  }
};

/// Parse, fill, clip and normalize.
struct NumberRule {
  /// Leaf i takes fills[i % fill_count]. With none, a missing value stays missing.
  const double* fills = nullptr;
  uint32_t fill_count = 0;
  Scaling scaling;

  SERRATE_HOST_DEVICE Outcome Apply(const Leaves& leaves, uint32_t leaf, double& result) const {
    double number = 0;
    const Outcome outcome = ReadNumber(ValueAt(leaves, leaf), leaves.decimal, number);
    if (outcome == Outcome::kMissing && fill_count > 0) {
      number = fills[leaf % fill_count];
    } else if (outcome != Outcome::kOk) {
      return outcome;
    }
    result = scaling.Apply(number);
    return IsFinite(static_cast<float>(result)) ? Outcome::kOk : Outcome::kNotFinite;
  }
};

/// Leaves to float32.
struct NumberKernel {
  Leaves leaves;
  NumberRule rule;
  float* numbers;
  Faults faults;
  /// Set when the leaves are weights, whose faults have another cure.
  bool are_weights = false;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    double result = 0;
    const Outcome outcome = rule.Apply(leaves, leaf, result);
    numbers[leaf] = outcome == Outcome::kOk ? static_cast<float>(result) : 0;
    if (outcome != Outcome::kOk) faults.Raise(leaf, are_weights ? Outcome::kBadWeight : outcome, ValueAt(leaves, leaf));
  }
};

/// Small values meet a boundary as float32, so that a float32 column and its text agree. From 2^24 up float32 would
/// merge neighbouring integers.
SERRATE_HOST_DEVICE inline double ComparedAs(double value) {
  return Magnitude(value) < 0x1p24 ? static_cast<float>(value) : value;
}

/// Leaves to the count of boundaries that each reaches.
struct BucketKernel {
  Leaves leaves;
  NumberRule rule;
  /// Ascending.
  const double* boundaries;
  uint32_t boundary_count;
  IdOutput output;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    double number = 0;
    const Outcome outcome = rule.Apply(leaves, leaf, number);
    number = ComparedAs(number);
    uint32_t low = 0;
    uint32_t high = boundary_count;
    while (low < high) {
      const uint32_t middle = low + (high - low) / 2;
      if (ComparedAs(boundaries[middle]) <= number) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    output.Settle(leaves, leaf, outcome, low);
  }
};

}  // namespace serrate

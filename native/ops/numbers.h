#pragma once

#include <cstdint>
#include <string>

#include "core/variant.h"
#include "ops/constants.h"
#include "ops/faults.h"
#include "ops/normalize.h"
#include "ops/parse.h"

namespace serrate {

struct Clip {
  double min = -kInfinity;
  double max = kInfinity;

  SERRATE_HOST_DEVICE double operator()(double x) const {
    const double raised = x < min ? min : x;
    return raised > max ? max : raised;
  }
};

/// Parse, fill, clip and normalize, fused so that they are one kernel.
struct NumberRule {
  /// Leaf i takes fills[i % fill_count]. With none, a missing value stays missing.
  const double* fills = nullptr;
  uint32_t fill_count = 0;
  /// Where a fit is to find the fill, `fills` holds a placeholder that refuses no row.
  enum Fill : uint8_t { kGiven, kMean, kMedian } fill = kGiven;
  Clip clip;
  Normalization normalization;

  SERRATE_HOST_DEVICE double Normalize(double clipped) const {
    return Visit(normalization, [clipped](const auto& normalize) { return normalize(clipped); });
  }

  SERRATE_HOST_DEVICE Outcome Apply(const Leaves& leaves, uint32_t leaf, double& result) const {
    double number = 0;
    const Outcome outcome = ReadNumber(ValueAt(leaves, leaf), leaves.decimal, number);
    if (outcome == Outcome::kMissing && fill_count > 0) {
      number = fills[leaf % fill_count];
    } else if (outcome != Outcome::kOk) {
      return outcome;
    }
    result = Normalize(clip(number));
    return IsFinite(static_cast<float>(result)) ? Outcome::kOk : Outcome::kNotFinite;
  }

  /// For kNotFinite, on the host.
  std::string Describe(const Value& value, const std::string& name) const {
    double number = fill_count == 0 ? 0 : fills[0];
    ReadNumber(value, DecimalMark::kEither, number);
    return Visit(normalization, [&](const auto& normalize) { return normalize.Describe(value, clip(number)); }) +
           " on feature " + Quoted(name) + ".";
  }
};

inline NumberRule ReadNumberRule(const Params& params, Constants& constants) {
  const std::vector<double>& fills = params["fills"].numbers;
  const std::string fill = params.Text("fillToFit");
  const Params& normalize = params["normalize"];
  return {constants.Copy(fills),
          static_cast<uint32_t>(fills.size()),
          fill == "mean"     ? NumberRule::kMean
          : fill == "median" ? NumberRule::kMedian
                             : NumberRule::kGiven,
          {params.Number("min", -kInfinity), params.Number("max", kInfinity)},
          MakeNamed<Normalization>(normalize["method"].text, normalize)};
}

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

/// For a fit, on the CPU: keeps the numbers as they were read, with NaN for a missing one, and refuses the rows that
/// `scaling` would. The floats of `scaling` may be left unwritten.
struct CheckNumbersKernel {
  NumberKernel scaling;
  double* numbers;

  void operator()(uint32_t leaf) const {
    numbers[leaf] = kNan;
    ReadNumber(ValueAt(scaling.leaves, leaf), scaling.leaves.decimal, numbers[leaf]);
    scaling(leaf);
  }
};

/// Small values meet a boundary as float32, so that a float32 column and its text agree. From 2^24 up float32 would
/// merge neighbouring integers.
SERRATE_HOST_DEVICE inline double ComparedAs(double value) {
  return Magnitude(value) < 0x1p24 ? static_cast<float>(value) : value;
}

}  // namespace serrate

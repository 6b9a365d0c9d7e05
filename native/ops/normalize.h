#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "ops/logarithm.h"
#include "ops/params.h"
#include "ops/show.h"
#include "ops/statistics.h"

namespace serrate {

/// The base of a normalisation. Its call operator takes a filled and clipped number, and keeps NaN.
struct NormalizationBase {
  /// These two are for one with parameters that a fit must find.
  void AddNeeds(StatisticsNeeds& /*needs*/) const {}
  void Fit(const Distribution& /*distribution*/, Statistics& /*fitted*/) {}

  /// Why a number gave no finite result, and the cure.
  std::string Describe(const Value& value, double /*number*/) const {
    return Show(value) + R"( does not give a finite float32. Bound it with "clip")";
  }
};

struct Unscaled : NormalizationBase {
  static constexpr std::string_view kName = "none";

  Unscaled() = default;
  explicit Unscaled(const Params& /*params*/) {}

  SERRATE_HOST_DEVICE double operator()(double x) const { return x; }
};

struct Log : NormalizationBase {
  static constexpr std::string_view kName = "log";

  explicit Log(const Params& params) : offset(params["offset"].number) {}

  SERRATE_HOST_DEVICE double operator()(double x) const { return LogOfSum(x, offset); }

  std::string Describe(const Value& value, double number) const {
    if (!(number + offset < 1)) return NormalizationBase::Describe(value, number);
    return "log(" + ShowReal(number) + " + " + ShowReal(offset) + R"() is not finite. Set "clip": {"min": )" +
           ShowReal(1 - offset) + "}";
  }

  double offset;
};

struct Log10 : NormalizationBase {
  static constexpr std::string_view kName = "log10";

  explicit Log10(const Params& params) : threshold(params["threshold"].number), otherwise(params["default"].number) {}

  SERRATE_HOST_DEVICE double operator()(double x) const {
    constexpr double kLog10OfE = 0.4342944819032518;
    const double logarithm = LogOfSum(x, 0) * kLog10OfE;
    return x <= threshold ? otherwise : logarithm;
  }

  double threshold;
  double otherwise;
};

/// (x - shift) / divisor. Where there is no spread, or a parameter is still to be fitted, finite numbers give 0.
SERRATE_HOST_DEVICE inline double Standardize(double x, double shift, double divisor) {
  const bool is_known = divisor > 0 && !IsNan(shift);
  return (x - (is_known ? shift : 0)) / (is_known ? divisor : kInfinity) + 0.0;  // The addition turns -0 into 0.
}

struct ZScore : NormalizationBase {
  static constexpr std::string_view kName = "zscore";

  explicit ZScore(const Params& params) : mean(params.Number("mean", kNan)), deviation(params.Number("std", kNan)) {}

  SERRATE_HOST_DEVICE double operator()(double x) const { return Standardize(x, mean, deviation); }

  static void AddNeeds(StatisticsNeeds& needs) { needs.moments = true; }

  void Fit(const Distribution& distribution, Statistics& fitted) {
    fitted.Fit(mean, "mean", "mean", distribution.mean);
    fitted.Fit(deviation, "std", "deviation", distribution.deviation);
  }

  double mean;
  double deviation;
};

struct MinMax : NormalizationBase {
  static constexpr std::string_view kName = "minmax";

  explicit MinMax(const Params& params) : min(params.Number("min", kNan)), max(params.Number("max", kNan)) {}

  SERRATE_HOST_DEVICE double operator()(double x) const { return Standardize(x, min, max - min); }

  static void AddNeeds(StatisticsNeeds& needs) { needs.range = true; }

  void Fit(const Distribution& distribution, Statistics& fitted) {
    fitted.Fit(min, "min", "minimum", distribution.min);
    fitted.Fit(max, "max", "maximum", distribution.max);
  }

  double min;
  double max;
};

using Normalization = std::variant<Unscaled, Log, Log10, ZScore, MinMax>;

}  // namespace serrate

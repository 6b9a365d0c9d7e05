#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"
#include "ops/value.h"

namespace serrate {

/// What a fit must gather about a feature's numbers.
struct StatisticsNeeds {
  bool range = false;
  bool moments = false;
  bool histogram = false;
};

struct Bin {
  double value;
  uint64_t count;
};

/// A feature's numbers once they are filled and clipped. Only what was asked for is meaningful.
struct Distribution {
  double mean = kNan;
  /// The population's.
  double deviation = kNan;
  double min = kNan;
  double max = kNan;
  /// In no order.
  std::vector<Bin> bins;
};

/// The values at some ascending positions among those of ascending bins, counted from 0. NaN where there are none.
inline std::vector<double> ValuesAt(const std::vector<Bin>& bins, const std::vector<uint64_t>& positions) {
  std::vector<double> values;
  size_t bins_passed = 0;
  uint64_t values_passed = 0;
  for (const uint64_t position : positions) {
    while (values_passed <= position && bins_passed < bins.size()) values_passed += bins[bins_passed++].count;
    values.push_back(bins_passed == 0 ? kNan : bins[bins_passed - 1].value);
  }
  return values;
}

inline uint64_t TotalCount(const std::vector<Bin>& bins) {
  uint64_t total = 0;
  for (const Bin& bin : bins) total += bin.count;
  return total;
}

/// The parameters that a fit found for one feature, under the keys that its operator reads.
struct Statistics {
  std::string feature;
  bool has_values = false;
  std::vector<std::pair<std::string, double>> numbers;
  std::vector<std::pair<std::string, std::vector<double>>> lists;

  /// Refuses a value that is not finite. `noun` names it in the error.
  double Checked(std::string_view noun, double value) const {
    if (Magnitude(value) < kInfinity) return value + 0.0;  // The addition turns -0 into 0.
    throw Error(ErrorCode::kBadData, "the " + std::string(noun) + " of feature " + Quoted(feature) +
                                         " cannot be fitted, as " +
                                         (has_values ? "a value is infinite" : "every value is missing") +
                                         ". Give it in the spec, or correct the data.");
  }

  /// Sets and records a parameter that is NaN, as one is that the spec left out.
  void Fit(double& parameter, std::string_view key, std::string_view noun, double value) {
    if (IsNan(parameter)) parameter = numbers.emplace_back(key, Checked(noun, value)).second;
  }
};

}  // namespace serrate

#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "ops/ids.h"

namespace serrate {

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

struct BucketsOp : IdsOperator {
  static constexpr std::string_view kName = "buckets";
  using DeferredKernels = KernelList<BucketKernel>;

  BucketsOp(const Params& params, Constants& constants)
      : IdsOperator(params, constants),
        numbers(ReadNumberRule(params["numbers"], constants)),
        boundaries(constants.Copy(params["boundaries"].numbers)),
        boundary_count(static_cast<uint32_t>(params["boundaries"].numbers.size())),
        quantiles(static_cast<uint32_t>(params.Number("quantiles", 0))) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    Defer(run, BucketKernel{run.Input(0).leaves, numbers, boundaries, boundary_count, Allocate(run)});
  }

  std::string Describe(const Fault& fault, const std::string& name) const {
    return fault.outcome == Outcome::kNotFinite ? numbers.Describe(fault.value, name)
                                                : IdsOperator::Describe(fault, name);
  }

  void AddNeeds(StatisticsNeeds& needs) const { needs.histogram = needs.histogram || quantiles > 0; }

  /// Call it once `numbers` is fitted. Quantiles that the kernel could not tell apart give one boundary.
  void Fit(const Distribution& distribution, Statistics& fitted) const {
    if (quantiles == 0) return;
    std::vector<Bin> bins = distribution.bins;
    for (Bin& bin : bins) bin.value = numbers.Normalize(bin.value);
    std::stable_sort(bins.begin(), bins.end(), [](const Bin& a, const Bin& b) { return a.value < b.value; });
    const unsigned __int128 total = TotalCount(bins);
    std::vector<uint64_t> positions(quantiles);
    for (uint32_t at = 0; at < quantiles; ++at) positions[at] = static_cast<uint64_t>(total * at / quantiles);
    const std::vector<double> values = ValuesAt(bins, positions);
    std::vector<double>& found = fitted.lists.emplace_back("boundaries", std::vector<double>()).second;
    for (uint32_t at = 1; at < quantiles; ++at) {
      if (ComparedAs(values[at]) != ComparedAs(values[at - 1]))
        found.push_back(fitted.Checked("quantiles", values[at]));
    }
  }

  NumberRule numbers;
  const double* boundaries;
  uint32_t boundary_count;
  /// How many buckets a fit is to find, if any.
  uint32_t quantiles;
};

}  // namespace serrate

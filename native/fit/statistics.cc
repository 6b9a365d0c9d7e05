#include "fit/statistics.h"

#include <algorithm>
#include <cstring>

#include "fit/exact_moments.h"
#include "fit/histogram.h"
#include "ops/operators.h"

namespace serrate {
namespace {

/// Ascending.
std::vector<Bin> MergedBins(std::span<const ExportedTally> tallies) {
  Histogram merged;
  for (const ExportedTally& tally : tallies) merged.Merge(tally.bins, tally.dropped_bits);
  const std::vector<double> pairs = merged.Export();
  std::vector<Bin> bins;
  for (size_t at = 0; at < pairs.size(); at += 2) bins.push_back({pairs[at], static_cast<uint64_t>(pairs[at + 1])});
  return bins;
}

ExactMoments MergedMoments(std::span<const ExportedTally> tallies, std::vector<uint64_t> ExportedTally::*words) {
  ExactMoments merged;
  for (const ExportedTally& tally : tallies) merged.Add(tally.*words, tally.values);
  return merged;
}

double MedianOf(const std::vector<Bin>& bins) {
  const uint64_t count = TotalCount(bins);
  const std::vector<double> middle = ValuesAt(bins, {(count - 1) / 2, count / 2});
  return middle[0] / 2 + middle[1] / 2;
}

/// What each position's missing values become.
std::vector<double> FitFills(const NumberRule& rule, std::span<const ExportedTally> tallies,
                             const std::vector<Bin>& bins, Statistics& fitted) {
  double fill = kNan;
  switch (rule.fill) {
    case NumberRule::kGiven:
      return {rule.fills, rule.fills + rule.fill_count};
    case NumberRule::kMean:
      fitted.Fit(fill, "fill", "mean", MergedMoments(tallies, &ExportedTally::moments).Mean());
      break;
    case NumberRule::kMedian:
      fitted.Fit(fill, "fill", "median", MedianOf(bins));
      break;
  }
  return {fill};
}

Distribution DistributionOf(const NumberRule& rule, std::span<const ExportedTally> tallies, Statistics& fitted) {
  Distribution distribution{.min = kInfinity, .max = -kInfinity, .bins = MergedBins(tallies)};
  const std::vector<double> fills = FitFills(rule, tallies, distribution.bins, fitted);
  for (Bin& bin : distribution.bins) bin.value = rule.clip(bin.value);
  ExactMoments moments = MergedMoments(tallies, &ExportedTally::clipped_moments);
  const auto widen = [&](double least, double most) {
    distribution.min = std::min(distribution.min, least);
    distribution.max = std::max(distribution.max, most);
  };
  for (const ExportedTally& tally : tallies) {
    if (tally.values > 0) widen(rule.clip(tally.min), rule.clip(tally.max));
    for (size_t position = 0; position < tally.missing.size() && !fills.empty(); ++position) {
      const Bin filled{rule.clip(fills[position % fills.size()]), tally.missing[position]};
      if (filled.count == 0) continue;
      widen(filled.value, filled.value);
      moments.Add(filled.value, filled.count);
      distribution.bins.push_back(filled);
    }
  }
  distribution.mean = moments.Mean();
  distribution.deviation = moments.Deviation();
  return distribution;
}

}  // namespace

Statistics FitStatistics(const Params& op, const std::string& feature, std::span<const ExportedTally> tallies) {
  Statistics fitted{feature, std::ranges::any_of(tallies, [](const ExportedTally& tally) { return tally.values > 0; })};
  Constants constants({MakeHostMemory(), std::memcpy});
  Operator unfitted(op, constants);
  const auto fit = [&]<class Op>(Op& own) {
    if constexpr (ReadsNumbers<Op>) {
      const Distribution distribution = DistributionOf(own.numbers, tallies, fitted);
      std::visit([&](auto& normalize) { normalize.Fit(distribution, fitted); }, own.numbers.normalization);
      own.Fit(distribution, fitted);
    }
  };
  std::visit(fit, unfitted);
  return fitted;
}

std::unique_ptr<Tally> TallyStatistic(const Params& op, const KeyStatistic& statistic) {
  Constants constants({MakeHostMemory(), std::memcpy});
  const Operator reader(op, constants);
  auto tally = std::make_unique<Tally>();
  tally->Prepare(reader, /*gathers_statistics=*/true);
  tally->AddValues(reader, statistic);
  return tally;
}

}  // namespace serrate

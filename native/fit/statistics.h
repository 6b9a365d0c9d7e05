#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fit/tally.h"
#include "ops/params.h"
#include "ops/statistics.h"

namespace serrate {

/// The numbers of a Tally, as one pass or one shard exported them. What was not gathered is empty.
struct ExportedTally {
  uint64_t values = 0;
  std::vector<uint64_t> missing;
  double min = kInfinity;
  double max = -kInfinity;
  std::vector<uint64_t> moments;
  std::vector<uint64_t> clipped_moments;
  std::vector<double> bins;
  int dropped_bits = 0;
};

/// The parameters that an operator lacks, exactly as one pass over the rows of all the tallies would find them.
Statistics FitStatistics(const Params& op, const std::string& feature, std::span<const ExportedTally> tallies);

/// What that operator tallies of the values that a statistic's rows get in training.
std::unique_ptr<Tally> TallyStatistic(const Params& op, const KeyStatistic& statistic);

}  // namespace serrate

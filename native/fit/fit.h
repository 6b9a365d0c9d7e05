#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "fit/ranking.h"
#include "fit/tally.h"

namespace serrate {

/// All that one fit gathers, with the counts by vocabulary number. Many threads add to the tallies and the counts.
/// Once they have ended, one thread calls Settle or RankAll.
struct Fit {
  struct Options {
    uint32_t vocabularies = 0;
    uint32_t threads = 1;
    InstructionSet instruction_set = InstructionSet::kPortable;
    uint64_t limit_bytes = UINT64_MAX;
    std::string spill_folder;
  };

  explicit Fit(const Options& options);

  /// Ends the counting. It spills the largest counts until the rest can be worked on in memory.
  void Settle();
  /// Settles, and uses the counts up.
  std::vector<Ranked> RankAll(const std::vector<Ranking>& rankings);

  std::shared_ptr<Tallies> tallies = std::make_shared<Tallies>();
  std::shared_ptr<CountBudget> budget;
  std::vector<std::shared_ptr<SharedCounts>> counts;
};

}  // namespace serrate

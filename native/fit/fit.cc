#include "fit/fit.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/thread_pool.h"

namespace serrate {
namespace {

std::vector<size_t> LargestFirst(const std::vector<std::shared_ptr<SharedCounts>>& counts) {
  std::vector<size_t> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return counts[a]->size_bytes() > counts[b]->size_bytes(); });
  return order;
}

}  // namespace

Fit::Fit(const Options& options) {
  const uint32_t vocabularies = std::max(options.vocabularies, 1U);
  // With four locks a thread, few threads meet at one.
  const uint32_t shards = options.threads == 1 ? 1 : std::bit_ceil(4 * options.threads / vocabularies);
  budget =
      std::make_shared<CountBudget>(options.limit_bytes, shards * vocabularies, options.threads, options.spill_folder);
  for (uint32_t number = 0; number < options.vocabularies; ++number) {
    counts.push_back(std::make_shared<SharedCounts>(shards, options.instruction_set, budget));
  }
}

void Fit::Settle() {
  for (const auto& own : counts) {
    own->CountQueues();
    if (own->has_spilled()) own->SpillAll();
  }
  for (const size_t number : LargestFirst(counts)) {
    if (!budget->AllowsRankingInMemory() && !counts[number]->has_spilled()) counts[number]->SpillAll();
  }
}

// Those in memory go first and side by side, which frees their room for those on disk, each of which uses every thread.
std::vector<Ranked> Fit::RankAll(const std::vector<Ranking>& rankings) {
  for (size_t number = 0; number < counts.size(); ++number) AddRequiredKeys(rankings.at(number), *counts[number]);
  tallies->clear();
  Settle();
  std::vector<Ranked> ranked(counts.size());
  const auto rank = [&](size_t number) {
    ranked[number] = Rank(*counts[number], rankings[number]);
    counts[number] = nullptr;
  };
  const std::vector<size_t> order = LargestFirst(counts);
  ParallelFor(budget->threads(), order.size(), [&](size_t turn) {
    if (!counts[order[turn]]->has_spilled()) rank(order[turn]);
  });
  for (const size_t number : order) {
    if (counts[number]) rank(number);
  }
  return ranked;
}

}  // namespace serrate

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "fit/rare_keys.h"
#include "fit/shared_counts.h"
#include "ops/vocabulary.h"

namespace serrate {

/// Which counted keys are kept, and how they are numbered.
struct Ranking {
  int64_t min_count = 1;
  /// With the keys of `base`.
  uint64_t max_size = UINT64_MAX;
  /// For the first key that is not in `base`.
  int64_t first_id = 0;
  /// Its keys come first and keep their ids, and their counts grow.
  std::shared_ptr<const Vocabulary> base;
  /// Counts of keys that were too rare for the base. They are added.
  std::shared_ptr<const Vocabulary> carried;
  /// The keys of both are kept however rare they are. Only the counts of `joined` are added.
  std::shared_ptr<const Vocabulary> required;
  std::shared_ptr<const Vocabulary> joined;
  /// Likewise kept.
  std::vector<std::string> required_keys;
};

struct Ranked {
  std::shared_ptr<Vocabulary> vocabulary;
  uint64_t distinct_keys = 0;
  /// Those that were common enough, and found no room.
  uint64_t refused_keys = 0;
  std::shared_ptr<RareKeys> rare;
};

/// Call it before the counting ends.
void AddRequiredKeys(const Ranking& ranking, SharedCounts& counts);

/// Numbers keys by falling count, ties by their bytes.
Ranked Rank(SharedCounts& counts, const Ranking& ranking);

}  // namespace serrate

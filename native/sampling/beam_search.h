#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sampling/catalog.h"

namespace serrate {

struct BeamOptions {
  uint32_t users = 0;
  /// Leaves to find for each user.
  uint64_t count = 1;
  /// Nodes that each user keeps on the levels above the leaves.
  uint64_t width = 1;
  /// The most candidates to score at once.
  uint64_t batch_rows = 1;
};

/// Pairs of a user and a node of one level, in the order of the users.
struct Candidates {
  uint32_t level = 0;
  std::vector<int32_t> users;
  /// Each user less the first.
  std::vector<uint32_t> user_rows;
  std::vector<uint32_t> nodes;
};

/// Each user's leaves, best first, as the buffers of list columns.
struct BestLeaves {
  std::vector<int32_t> offsets{0};
  std::vector<uint32_t> nodes;
  std::vector<float> scores;
};

/// A beam search down a catalog's tree, whose caller does the scoring. Of nodes with equal scores, the earlier in the
/// tree wins. A user whose nodes all fit the beam is not scored on that level. For one thread at a time.
class BeamSearch {
 public:
  BeamSearch(std::shared_ptr<const Catalog> tree, const BeamOptions& options);

  /// Takes a score, not NaN, for each candidate of the call before. Gives the next ones, or none when it has ended.
  Candidates Next(std::span<const double> scores);
  /// Complete once the search has ended.
  const BestLeaves& best() const { return best_; }

 private:
  struct Scored {
    uint32_t node;
    double score;
  };
  using Beam = std::vector<Scored>;

  bool IsOnLeaves() const { return level_ + 2 == tree_->level_starts.size(); }
  bool NeedsScores(const Beam& beam) const { return IsOnLeaves() || beam.size() > options_.width; }
  void KeepBest();
  void StartNextUsers();
  void Descend();

  const std::shared_ptr<const Catalog> tree_;
  const BeamOptions options_;

  /// The users that are on their way down, from `first_user_`.
  std::vector<Beam> beams_;
  uint32_t first_user_ = 0;
  uint32_t level_ = 0;
  /// This level's candidates, and the scores of the first of them.
  Candidates pending_;
  std::vector<double> scores_;
  size_t given_rows_ = 0;
  BestLeaves best_;
};

}  // namespace serrate

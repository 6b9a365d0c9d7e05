#include "sampling/beam_search.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/error.h"

namespace serrate {

BeamSearch::BeamSearch(std::shared_ptr<const Catalog> tree, const BeamOptions& options)
    : tree_(std::move(tree)), options_(options) {
  if (tree_->level_starts.size() < 3) throw std::logic_error("a beam search needs a tree of two levels or more");
  StartNextUsers();
}

Candidates BeamSearch::Next(std::span<const double> scores) {
  if (scores_.size() + scores.size() != given_rows_) throw std::logic_error("each candidate needs one score");
  scores_.insert(scores_.end(), scores.begin(), scores.end());
  while (given_rows_ == pending_.nodes.size()) {
    if (beams_.empty()) return {};
    KeepBest();
    if (IsOnLeaves()) StartNextUsers();
    Descend();
  }
  Candidates next{.level = level_};
  const size_t end = std::min<uint64_t>(given_rows_ + options_.batch_rows, pending_.nodes.size());
  for (; given_rows_ < end; ++given_rows_) {
    next.users.push_back(pending_.users[given_rows_]);
    next.user_rows.push_back(next.users.back() - next.users.front());
    next.nodes.push_back(pending_.nodes[given_rows_]);
  }
  return next;
}

void BeamSearch::KeepBest() {
  const auto is_better = [](const Scored& a, const Scored& b) {
    return a.score != b.score ? a.score > b.score : a.node < b.node;
  };
  auto score = scores_.begin();
  for (Beam& beam : beams_) {
    if (!NeedsScores(beam)) continue;
    for (Scored& candidate : beam) candidate.score = *score++;
    const size_t kept = std::min<uint64_t>(IsOnLeaves() ? options_.count : options_.width, beam.size());
    std::partial_sort(beam.begin(), beam.begin() + static_cast<ptrdiff_t>(kept), beam.end(), is_better);
    beam.resize(kept);
  }
}

/// Adds the beams, which have reached the leaves, to the result, and puts the next users at the root.
void BeamSearch::StartNextUsers() {
  for (const Beam& beam : beams_) {
    if (best_.nodes.size() + beam.size() > INT32_MAX) {
      throw Error(ErrorCode::kLimit, "the result passes 2,147,483,647 items. Search for fewer users at once.");
    }
    for (const Scored& leaf : beam) {
      best_.nodes.push_back(leaf.node);
      best_.scores.push_back(static_cast<float>(leaf.score));
    }
    best_.offsets.push_back(static_cast<int32_t>(best_.nodes.size()));
  }
  first_user_ += beams_.size();
  // Enough users at once to fill batches, and few enough that their beams take little memory.
  const uint64_t users = (2 * options_.batch_rows + options_.width - 1) / options_.width;
  beams_.assign(std::min<uint64_t>(users, options_.users - first_user_), Beam{{0, 0}});
  level_ = 0;
}

/// Replaces each node by its children. Nodes are numbered level by level, so their parents are in order.
void BeamSearch::Descend() {
  ++level_;
  pending_ = {};
  scores_.clear();
  given_rows_ = 0;
  const uint32_t* parents = tree_->parents.data();
  const uint32_t* level_begin = parents + tree_->level_starts[level_];
  const uint32_t* level_end = parents + tree_->level_starts[level_ + 1];
  auto user = static_cast<int32_t>(first_user_);
  for (Beam& beam : beams_) {
    for (const Scored& parent : std::exchange(beam, {})) {
      const uint32_t* child = std::lower_bound(level_begin, level_end, parent.node);
      for (; child != level_end && *child == parent.node; ++child) {
        beam.push_back({static_cast<uint32_t>(child - parents), 0});
      }
    }
    if (NeedsScores(beam)) {
      pending_.users.insert(pending_.users.end(), beam.size(), user);
      for (const Scored& candidate : beam) pending_.nodes.push_back(candidate.node);
    }
    ++user;
  }
}

}  // namespace serrate

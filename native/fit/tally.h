#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/instruction_set.h"
#include "fit/histogram.h"
#include "fit/moments.h"
#include "fit/shared_counts.h"
#include "fit/sketch.h"
#include "ops/value.h"

namespace serrate {

class KeySums;
class LeafCounter;
struct KeyStatistic;
struct Operator;

/// What a fit gathers about the input of one node that encodes. The mutex guards all but `counts` and `has_match`.
struct Tally {
  uint32_t node = 0;
  std::mutex mutex;
  /// Values present, and rows or steps that hold none and are not filled.
  uint64_t values = 0;
  uint64_t empty_lists = 0;
  /// Missing values, for each position of a wide feature.
  std::vector<uint64_t> missing = {0};

  /// Of the values present. Only those that the operator needs are gathered.
  double min = kInfinity;
  double max = -kInfinity;
  std::unique_ptr<Moments> moments;
  std::unique_ptr<Moments> clipped_moments;
  std::unique_ptr<Histogram> histogram;
  bool needs_range = false;
  /// The range is instead of those values, once clipped, that float32 would move by a whole unit or more.
  bool needs_rounded_range = false;
  /// For a sampler's keys: whether any was in its table.
  bool needs_match = false;
  std::atomic<bool> has_match = false;

  /// Shared with the features that share its vocabulary.
  std::shared_ptr<SharedCounts> counts;
  /// For a key statistic. The node of a target also takes the label and the row hashes.
  std::shared_ptr<KeySums> sums;

  /// Of its numbers, or of the ids of its known keys. Keys that have no ids yet have none.
  std::unique_ptr<Sketch> sketch;
  /// For a lookup: what is taken from an id before it is sketched, and whether a key may have the id of unknown ones.
  int64_t first_id = 0;
  bool shares_unknown_id = false;
  /// For an identity: ids from here up are unknown.
  uint64_t known_ids = UINT64_MAX;
  /// The values whose key is unknown. Where set, `unknown_counts` gets those keys, but for the ones that are fills.
  uint64_t unknown = 0;
  uint64_t unknown_fills = 0;
  std::shared_ptr<SharedCounts> unknown_counts;

  /// Readies it for the node's operator. Call it once, before anything is added.
  void Prepare(const Operator& op, bool gathers_statistics);

  /// Adds a chunk's input to that node, and its result. Its keys reach `counts` when `counter` finishes.
  void Add(const Operator& op, const Column& input, const Column& result, InstructionSet instruction_set,
           LeafCounter& counter);
  /// Adds a chunk to `sums`, given the node's inputs among the graph's values.
  void AddSums(const Operator& op, std::span<const uint32_t> inputs, std::span<const Column> values) const;
  /// In place of chunks: the values that a statistic's rows bring to an operator of numbers in training.
  void AddValues(const Operator& op, const KeyStatistic& statistic);
};

using Tallies = std::vector<std::unique_ptr<Tally>>;

}  // namespace serrate

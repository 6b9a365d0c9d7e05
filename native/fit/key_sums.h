#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/instruction_set.h"
#include "core/page_array.h"
#include "ops/key_counter.h"
#include "ops/vocabulary.h"

namespace serrate {

/// In units of 2^-64. Being an integer, it is the same in any order.
using LabelSum = __int128;

/// What one fold has of one key.
struct FoldSum {
  LabelSum sum;
  uint64_t key;
  uint64_t count : 56;
  uint64_t fold : 8;
};

struct StatisticRule {
  /// For errors.
  std::string feature;
  bool is_target = false;
  uint32_t folds = 1;
  double smoothing = 0;
};

/// A finished statistic. It never changes.
struct KeyStatistic {
  StatisticRule rule;
  /// The most common first, with their places as ids. The id after the last is that of a missing or unseen key.
  std::shared_ptr<Vocabulary> keys;
  /// By id and then fold, with the id as `key`. None has a count of 0.
  std::vector<FoldSum> sums;
  /// Of the label, over all that were counted.
  double mean = 0;
  /// For each id: its value from all folds, and its values with each fold left out. A count leaves out none.
  std::shared_ptr<std::vector<double>> values;
  std::shared_ptr<std::vector<double>> fold_values;

  /// What the rows of that sum get in training.
  double TrainingValueOf(const FoldSum& own) const { return (*fold_values)[own.key * rule.folds + own.fold]; }
};

/// The memory that the statistics of one fit share. Safe from many threads.
struct SumBudget {
  uint64_t limit_bytes = UINT64_MAX;
  std::atomic<uint64_t> used_bytes = 0;
};

/// Counts and label sums by key and fold, which many threads add to. They stay in memory, as the encoder needs them
/// all.
class KeySums {
 public:
  KeySums(StatisticRule rule, std::shared_ptr<SumBudget> budget, uint32_t threads, InstructionSet instruction_set);

  /// The keys must be valid or missing. `labels` are encoded, and like the hashes are read only for a target.
  void AddRows(const Column& keys, const KeyRule& key_rule, const Leaves& labels, const Leaves& row_hashes);

  /// Sums that were made elsewhere, and may come from a file. The empty key is the missing one.
  struct Given {
    Bytes key;
    int64_t fold;
    int64_t count;
    LabelSum sum;
  };
  void AddSums(std::span<const Given> sums);

  /// Call it once, when nothing more is being added.
  std::shared_ptr<KeyStatistic> Finish();

 private:
  struct Shard {
    explicit Shard(InstructionSet instruction_set) : long_keys(instruction_set) {}

    std::mutex mutex;
    /// Open addressing, with a count of 0 in a free slot. A `key` is an exact word, or the tag under a long key's
    /// number.
    PageArray<FoldSum> slots;
    size_t used_slots = 0;
    /// Each one's count is its number, from 1.
    KeyCounter long_keys;
    uint64_t charged_bytes = 0;
  };

  /// What is to go to one shard. It has the bytes of each long key among the sums, in their order.
  struct ShardBuffer {
    std::vector<FoldSum> sums;
    std::string long_keys;
    std::vector<uint32_t> long_sizes;
  };

  void Buffer(std::vector<ShardBuffer>& pending, const FoldSum& own, Bytes key) const;
  void Flush(std::vector<ShardBuffer>& pending);
  void Flush(Shard& shard, ShardBuffer& buffered);
  void MakeRoom(Shard& shard, const ShardBuffer& buffered);
  void Insert(Shard& shard, const FoldSum& own) const;
  void Charge(uint64_t size_bytes) const;
  LabelSum LabelAt(const Leaves& labels, uint32_t row) const;
  void Evaluate(KeyStatistic& statistic) const;
  [[noreturn]] void RefuseLargeSums() const;

  const StatisticRule rule_;
  const std::shared_ptr<SumBudget> budget_;
  const uint32_t threads_;
  const InstructionSet instruction_set_;
  std::deque<Shard> shards_;
};

}  // namespace serrate

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/arena.h"
#include "fit/shared_counts.h"

namespace serrate {

/// Counts the keys of one chunk's columns. Count only loads them, and Finish adds them to the tables, which would
/// otherwise push the chunk's text out of the cache. For a shard that another thread holds, Finish may leave them in
/// its queue. Each thread has its own, which borrows the arena until Finish.
class LeafCounter {
 public:
  LeafCounter(InstructionSet instruction_set, Arena& arena) : instruction_set_(instruction_set), arena_(arena) {}

  /// Counts the leaves that are present, which must all be valid keys, and returns how many are missing. The leaves
  /// are borrowed until Finish.
  uint32_t Count(const Leaves& leaves, const KeyRule& rule, SharedCounts& counts);
  /// The same for the leaves at these places.
  uint32_t CountSome(const Leaves& leaves, std::span<const uint32_t> places, const KeyRule& rule, SharedCounts& counts);
  void Finish();

 private:
  struct LongKey {
    uint64_t word;
    uint32_t leaf;
  };

  struct Work {
    SharedCounts* counts;
    SharedCounts::Shard* shard;
    std::span<const uint64_t> exact_words;
    std::vector<LongKey> long_keys;
    const Leaves* leaves;
    KeyRule rule;
  };

  std::vector<std::span<const uint64_t>> Partition(std::span<const uint64_t> words, SharedCounts& counts);
  static void AddToShard(const Work& work);

  InstructionSet instruction_set_;
  Arena& arena_;
  std::vector<Work> pending_;
};

}  // namespace serrate

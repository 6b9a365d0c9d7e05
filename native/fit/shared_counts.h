#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "fit/key_counter.h"

namespace serrate {

/// The counts of one vocabulary, which all threads add to. Keys are spread over shards, each with its own lock, so
/// there is one copy of each key and nothing to merge.
class SharedCounts {
 public:
  struct Shard {
    explicit Shard(InstructionSet instruction_set) : counter(instruction_set) {}

    std::mutex mutex;
    KeyCounter counter;
  };

  /// `shards` is a power of two.
  SharedCounts(uint32_t shards, InstructionSet instruction_set) {
    for (uint32_t shard = 0; shard < shards; ++shard) shards_.emplace_back(instruction_set);
  }

  /// By the low bits of the hash, as counters use the high ones.
  uint32_t ShardOf(uint64_t word) const { return MixWord(word) & (shards_.size() - 1); }

  void Add(Bytes key, int64_t count) {
    Shard& shard = shards_[ShardOf(WordOf(key))];
    const std::lock_guard lock(shard.mutex);
    shard.counter.Add(key, count);
  }

  /// Only once counting has ended.
  int64_t CountOf(Bytes key) const { return shards_[ShardOf(WordOf(key))].counter.CountOf(key); }

  std::deque<Shard>& shards() { return shards_; }

 private:
  std::deque<Shard> shards_;
};

}  // namespace serrate

#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "fit/count_budget.h"
#include "fit/spilled_keys.h"
#include "ops/key_counter.h"

namespace serrate {

/// The counts of one vocabulary, which all threads add to. Keys are spread over shards, each with its own lock, so
/// there is one copy of each key. A shard that may not grow is emptied to disk, by hash partition.
class SharedCounts {
 public:
  struct Shard {
    explicit Shard(InstructionSet instruction_set) : counter(instruction_set) {}

    std::mutex mutex;
    KeyCounter counter;
    uint64_t allowed_bytes = 0;
    /// Exact words that came while another thread held the shard, for its next holder to count. No budget covers them.
    std::mutex queue_mutex;
    std::vector<uint64_t> queue;
    std::atomic<bool> has_queue = false;
  };

  /// `shards` is a power of two.
  SharedCounts(uint32_t shards, InstructionSet instruction_set, std::shared_ptr<CountBudget> budget);

  /// By the low bits of the hash, as counters use the high ones.
  uint32_t ShardOf(uint64_t word) const { return MixWord(word) & (shards_.size() - 1); }
  std::deque<Shard>& shards() { return shards_; }
  CountBudget& budget() const { return *budget_; }

  /// Call it, holding the shard's lock, before adding that many keys.
  void MakeRoom(Shard& shard, size_t keys);
  /// Counts these and the shard's queue. Hold its lock.
  void AddExactWords(Shard& shard, std::span<const uint64_t> words);
  /// Spares a thread the wait for the lock, which is long while a table grows. Returns false where the queue is full.
  bool Enqueue(Shard& shard, std::span<const uint64_t> words) const;
  void Add(Bytes key, int64_t count);

  /// Call it when counting has ended, before any of the calls below. Until then the counts lack what is queued.
  void CountQueues();
  uint64_t size_bytes() const;
  bool has_spilled() const { return has_spilled_; }
  /// Moves all that is in memory to disk. It must be called, once, where `has_spilled`.
  void SpillAll();
  /// Each key is in one part, with its whole count.
  size_t part_count() const { return has_spilled_ ? parts_.size() : shards_.size(); }
  /// Safe from many threads. Unless it has spilled, the counter lasts as long as this.
  void VisitPart(size_t part, const std::function<void(const KeyCounter&)>& visit) const;

 private:
  static constexpr size_t kPartitions = 64;

  void Spill(const KeyCounter& counter);
  /// Cuts a list by hash, again and again, until each piece can be counted in a thread's share of the memory.
  std::vector<SpilledKeys> CutToFit(SpilledKeys list, uint32_t depth) const;

  const InstructionSet instruction_set_;
  const std::shared_ptr<CountBudget> budget_;
  std::deque<Shard> shards_;
  std::mutex spilled_mutex_;
  std::array<SpilledKeys, kPartitions> spilled_;
  bool has_spilled_ = false;
  std::vector<SpilledKeys> parts_;
};

}  // namespace serrate

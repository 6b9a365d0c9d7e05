#include "fit/shared_counts.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/random.h"
#include "core/thread_pool.h"
#include "ops/leaf_groups.h"

namespace serrate {
namespace {

/// A smaller counter passes its allowance rather than write a few keys to each partition.
constexpr size_t kFewestSpilledKeys = 1024;

/// As many as another thread reads while a table of a few million keys grows.
constexpr size_t kMostQueuedWords = size_t{1} << 19;

/// Apart from the hash that counters use, so that the keys of a part spread over a whole table.
size_t PieceOf(uint64_t word, uint32_t depth, size_t pieces) { return RandomKey{word}[depth].Below(pieces); }

}  // namespace

SharedCounts::SharedCounts(uint32_t shards, InstructionSet instruction_set, std::shared_ptr<CountBudget> budget)
    : instruction_set_(instruction_set), budget_(std::move(budget)) {
  for (uint32_t shard = 0; shard < shards; ++shard) shards_.emplace_back(instruction_set);
}

void SharedCounts::MakeRoom(Shard& shard, size_t keys) {
  const uint64_t wanted_bytes = shard.counter.BytesFor(keys);
  if (wanted_bytes <= shard.allowed_bytes) return;
  if (budget_->Allows(shard.allowed_bytes, wanted_bytes)) {
    shard.allowed_bytes = wanted_bytes;
  } else if (shard.counter.size() >= kFewestSpilledKeys) {
    Spill(shard.counter);
    shard.counter.Clear();
  }
}

void SharedCounts::AddExactWords(Shard& shard, std::span<const uint64_t> words) {
  std::vector<uint64_t> queued;
  if (shard.has_queue) {
    const std::lock_guard lock(shard.queue_mutex);
    queued.swap(shard.queue);
    shard.has_queue = false;
  }
  for (std::span<const uint64_t> left : {words, std::span<const uint64_t>(queued)}) {
    while (!left.empty()) {
      // Room is made for a group, as if all its keys were new.
      MakeRoom(shard, std::min<size_t>(left.size(), kGroupLeaves));
      left = left.subspan(shard.counter.AddExactWords(left));
    }
  }
}

bool SharedCounts::Enqueue(Shard& shard, std::span<const uint64_t> words) const {
  const uint64_t most_words = std::min<uint64_t>(kMostQueuedWords, budget_->queue_bytes() / sizeof(uint64_t));
  const std::lock_guard lock(shard.queue_mutex);
  if (shard.queue.size() + words.size() > most_words) return false;
  shard.queue.insert(shard.queue.end(), words.begin(), words.end());
  shard.has_queue = true;
  return true;
}

void SharedCounts::CountQueues() {
  for (Shard& shard : shards_) AddExactWords(shard, {});
}

void SharedCounts::Add(Bytes key, int64_t count) {
  const uint64_t word = WordOf(key);
  Shard& shard = shards_[ShardOf(word)];
  const std::lock_guard lock(shard.mutex);
  MakeRoom(shard, 1);
  shard.counter.Add(word, key, count);
}

void SharedCounts::Spill(const KeyCounter& counter) {
  std::vector<SpillWriter> writers(kPartitions, SpillWriter(budget_->file()));
  counter.ForEach([&](const CountedKey& key) { writers[PieceOf(key.word, 0, kPartitions)].Add(key); });
  for (SpillWriter& writer : writers) writer.Finish();
  const std::lock_guard lock(spilled_mutex_);
  for (size_t partition = 0; partition < kPartitions; ++partition) spilled_[partition].Add(writers[partition].Finish());
  has_spilled_ = true;
}

uint64_t SharedCounts::size_bytes() const {
  uint64_t size_bytes = 0;
  for (const Shard& shard : shards_) size_bytes += shard.allowed_bytes;
  return size_bytes;
}

std::vector<SpilledKeys> SharedCounts::CutToFit(SpilledKeys list, uint32_t depth) const {
  // A table at its emptiest, and a candidate for the ranking.
  constexpr uint64_t kBytesPerKey = 80;
  // Smaller parts would save next to nothing.
  constexpr uint64_t kLeastPartBytes = 1 << 20;
  // No cut separates the repeats of one key, or shortens a very long one.
  constexpr uint32_t kMostDepth = 4;
  const uint64_t size_bytes = list.keys * kBytesPerKey + 2 * list.record_units * sizeof(uint64_t);
  const uint64_t part_bytes = std::max(budget_->part_bytes(), kLeastPartBytes);
  if (list.keys == 0) return {};
  if (size_bytes <= part_bytes || depth > kMostDepth) return {std::move(list)};

  std::vector<SpillWriter> writers(std::min<uint64_t>(2 + size_bytes / part_bytes, kPartitions),
                                   SpillWriter(budget_->file()));
  SpillReader reader(budget_->file(), list);
  for (CountedKey key{}; reader.Next(key);) writers[PieceOf(key.word, depth, writers.size())].Add(key);
  std::vector<SpilledKeys> parts;
  for (SpillWriter& writer : writers)
    std::ranges::move(CutToFit(writer.Finish(), depth + 1), std::back_inserter(parts));
  return parts;
}

void SharedCounts::SpillAll() {
  ParallelFor(budget_->threads(), shards_.size(), [&](size_t index) {
    Shard& shard = shards_[index];
    Spill(shard.counter);
    shard.counter = KeyCounter(instruction_set_);
    budget_->Free(std::exchange(shard.allowed_bytes, 0));
  });
  ParallelFor(budget_->threads(), kPartitions, [&](size_t partition) {
    std::vector<SpilledKeys> parts = CutToFit(std::exchange(spilled_[partition], {}), 1);
    const std::lock_guard lock(spilled_mutex_);
    std::ranges::move(parts, std::back_inserter(parts_));
  });
}

void SharedCounts::VisitPart(size_t part, const std::function<void(const KeyCounter&)>& visit) const {
  if (!has_spilled_) return visit(shards_[part].counter);
  KeyCounter counter(instruction_set_);
  // Keys come in the order of their homes, and would all collide in a table that had still to grow.
  counter.Reserve(parts_[part].keys);
  SpillReader reader(budget_->file(), parts_[part]);
  for (CountedKey key{}; reader.Next(key);) counter.Add(key.word, key.LongKey(), key.count);
  visit(counter);
}

}  // namespace serrate

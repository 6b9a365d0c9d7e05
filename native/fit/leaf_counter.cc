#include "fit/leaf_counter.h"

#include <algorithm>
#include <memory>

#include "ops/leaf_groups.h"

namespace serrate {
namespace {

#ifdef SERRATE_HAS_AVX2
SERRATE_AVX2 uint64_t CountZerosWithAvx2(std::span<const uint64_t> words) {
  uint64_t zeros = 0;
#pragma GCC unroll 4
  for (const uint64_t word : words) zeros += word == 0 ? 1 : 0;
  return zeros;
}
#endif

uint64_t CountZeros([[maybe_unused]] InstructionSet instruction_set, std::span<const uint64_t> words) {
#ifdef SERRATE_HAS_AVX2
  if (instruction_set >= InstructionSet::kAvx2) return CountZerosWithAvx2(words);
#endif
  return std::ranges::count(words, 0);
}

}  // namespace

uint32_t LeafCounter::Count(const Leaves& leaves, const KeyRule& rule, SharedCounts& counts) {
  const std::span<uint64_t> words(arena_.Allocate<uint64_t>(leaves.count), leaves.count);
  uint64_t missing = 0;
  std::vector<std::vector<LongKey>> long_keys(counts.shards().size());
  for (uint32_t first = 0; first < leaves.count; first += kGroupLeaves) {
    const uint32_t end = std::min(first + kGroupLeaves, leaves.count);
    const bool has_long = LoadWords(instruction_set_, {leaves, first, end - first}, rule, &words[first]);
    missing += CountZeros(instruction_set_, words.subspan(first, end - first));
    for (uint32_t leaf = first; has_long && leaf < end; ++leaf) {
      if (!IsLongWord(words[leaf])) continue;
      long_keys[counts.ShardOf(words[leaf])].push_back({words[leaf], leaf});
      words[leaf] = 0;
    }
  }

  const std::vector<std::span<const uint64_t>> parts = Partition(words, counts);
  for (size_t shard = 0; shard < parts.size(); ++shard) {
    pending_.push_back({&counts, &counts.shards()[shard], parts[shard], std::move(long_keys[shard]), &leaves, rule});
  }
  return static_cast<uint32_t>(missing);
}

uint32_t LeafCounter::CountSome(const Leaves& leaves, std::span<const uint32_t> places, const KeyRule& rule,
                                SharedCounts& counts) {
  if (places.empty()) return 0;
  auto* entries = arena_.Allocate<uint32_t>(places.size());
  for (size_t at = 0; at < places.size(); ++at) entries[at] = leaves.indices ? leaves.indices[places[at]] : places[at];
  Leaves* chosen = std::construct_at(arena_.Allocate<Leaves>(1), leaves);
  chosen->count = static_cast<uint32_t>(places.size());
  chosen->indices = entries;
  return Count(*chosen, rule, counts);
}

void LeafCounter::Finish() {
  std::erase_if(pending_, [](const Work& work) {
    const std::unique_lock lock(work.shard->mutex, std::try_to_lock);
    if (lock.owns_lock()) AddToShard(work);
    return lock.owns_lock();
  });
  for (const Work& work : pending_) {
    if (work.long_keys.empty() && work.counts->Enqueue(*work.shard, work.exact_words)) continue;
    const std::lock_guard lock(work.shard->mutex);
    AddToShard(work);
  }
  pending_.clear();
}

std::vector<std::span<const uint64_t>> LeafCounter::Partition(std::span<const uint64_t> words, SharedCounts& counts) {
  const size_t shards = counts.shards().size();
  if (shards == 1) return {words};
  std::vector<size_t> sizes(shards);
  for (const uint64_t word : words) ++sizes[counts.ShardOf(word)];
  std::vector<uint64_t*> ends;
  std::vector<std::span<const uint64_t>> parts;
  ends.reserve(shards);
  parts.reserve(shards);
  for (const size_t size : sizes) parts.emplace_back(ends.emplace_back(arena_.Allocate<uint64_t>(size)), size);
  for (const uint64_t word : words) *ends[counts.ShardOf(word)]++ = word;
  return parts;
}

void LeafCounter::AddToShard(const Work& work) {
  constexpr size_t kPrefetchDistance = 16;
  KeyCounter& counter = work.shard->counter;
  work.counts->AddExactWords(*work.shard, work.exact_words);
  for (size_t at = 0; at < work.long_keys.size(); ++at) {
    if (at + kPrefetchDistance < work.long_keys.size()) counter.Prefetch(work.long_keys[at + kPrefetchDistance].word);
    KeyBuffer buffer;
    Bytes key;
    work.rule.Read(*work.leaves, work.long_keys[at].leaf, buffer, key);
    work.counts->MakeRoom(*work.shard, 1);
    counter.Add(work.long_keys[at].word, key, 1);
  }
}

}  // namespace serrate

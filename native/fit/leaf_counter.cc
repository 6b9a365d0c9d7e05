#include "fit/leaf_counter.h"

#include <algorithm>
#include <array>

#include "backend/cpu/leaf_groups.h"

namespace serrate {

uint32_t LeafCounter::Count(const Leaves& leaves, const KeyRule& rule, SharedCounts& counts) {
  auto* short_words = arena_.Allocate<uint64_t>(leaves.count + 1);
  size_t short_count = 0;
  size_t long_count = 0;
  std::vector<std::vector<LongKey>> long_keys(counts.shards().size());
  std::array<uint64_t, kGroupLeaves> words;
  for (uint32_t first = 0; first < leaves.count; first += kGroupLeaves) {
    const LeafGroup group{leaves, first, std::min(kGroupLeaves, leaves.count - first)};
    const bool has_long = LoadWords(instruction_set_, group, rule, words.data());
    for (uint32_t at = 0; at < group.count; ++at) {
      short_words[short_count] = words[at];
      short_count += (words[at] & 0xFF) == 0 ? 0 : 1;
    }
    for (uint32_t at = 0; has_long && at < group.count; ++at) {
      if (!IsLongWord(words[at])) continue;
      long_keys[counts.ShardOf(words[at])].push_back({words[at], first + at});
      ++long_count;
    }
  }

  const std::vector<std::span<const uint64_t>> parts = Partition({short_words, short_count}, counts);
  for (size_t shard = 0; shard < parts.size(); ++shard) {
    Work work{&counts.shards()[shard], parts[shard], std::move(long_keys[shard]), &leaves, rule};
    const std::unique_lock lock(work.shard->mutex, std::try_to_lock);
    lock.owns_lock() ? Do(work) : put_off_.push_back(std::move(work));
  }
  return leaves.count - static_cast<uint32_t>(short_count + long_count);
}

void LeafCounter::Finish() {
  for (const Work& work : put_off_) {
    const std::lock_guard lock(work.shard->mutex);
    Do(work);
  }
  put_off_.clear();
}

std::vector<std::span<const uint64_t>> LeafCounter::Partition(std::span<const uint64_t> words, SharedCounts& counts) {
  const size_t shards = counts.shards().size();
  if (shards == 1) return {words};
  std::vector<size_t> sizes(shards);
  for (const uint64_t word : words) ++sizes[counts.ShardOf(word)];
  std::vector<uint64_t*> ends;
  std::vector<std::span<const uint64_t>> parts;
  for (const size_t size : sizes) parts.emplace_back(ends.emplace_back(arena_.Allocate<uint64_t>(size)), size);
  for (const uint64_t word : words) *ends[counts.ShardOf(word)]++ = word;
  return parts;
}

void LeafCounter::Do(const Work& work) {
  constexpr size_t kPrefetchDistance = 16;
  KeyCounter& counter = work.shard->counter;
  counter.AddShortWords(work.short_words);
  for (size_t at = 0; at < work.long_keys.size(); ++at) {
    if (at + kPrefetchDistance < work.long_keys.size()) counter.Prefetch(work.long_keys[at + kPrefetchDistance].word);
    KeyBuffer buffer;
    Bytes key;
    work.rule.Read(*work.leaves, work.long_keys[at].leaf, buffer, key);
    counter.Add(work.long_keys[at].word, key, 1);
  }
}

}  // namespace serrate

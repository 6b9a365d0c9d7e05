#include "fit/key_sums.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/random.h"
#include "core/thread_pool.h"
#include "ops/leaf_groups.h"
#include "ops/pick_values.h"

namespace serrate {
namespace {

/// Counts stay exact as doubles.
constexpr uint64_t kMostCount = uint64_t{1} << 53;
constexpr size_t kPrefetchDistance = 16;
/// Sums go to the shards this many at a time, so that they stay in cache.
constexpr uint32_t kBufferedSums = 8 * kGroupLeaves;

size_t HomeOf(const FoldSum& own, size_t slots) { return RandomKey{own.key}[own.fold].Below(slots); }

double ToDouble(LabelSum sum) { return static_cast<double>(sum) * 0x1p-64; }

/// The sums of one key.
struct KeyRun {
  uint64_t count;
  uint64_t word;
  /// Null for an exact word.
  const KeyRecord* record;
  std::span<const FoldSum> sums;

  /// By falling count, with the missing key last. Nothing in it depends on when a key was met.
  bool operator<(const KeyRun& other) const {
    if ((word == 0) != (other.word == 0)) return other.word == 0;
    if (count != other.count) return count > other.count;
    if ((record == nullptr) != (other.record == nullptr)) return record == nullptr;
    return record == nullptr ? word < other.word : TextOf(record->key()) < TextOf(other.record->key());
  }
};

/// Sorts the used slots to the front, and gives them.
std::span<const FoldSum> Sorted(const PageArray<FoldSum>& slots) {
  FoldSum* end = std::remove_if(slots.begin(), slots.end(), [](const FoldSum& own) { return own.count == 0; });
  std::sort(slots.begin(), end,
            [](const FoldSum& a, const FoldSum& b) { return a.key != b.key ? a.key < b.key : a.fold < b.fold; });
  return {slots.begin(), end};
}

/// Calls `visit` with the sums of each key, which lie together.
template <class Visit>
void ForEachKey(std::span<const FoldSum> sums, const Visit& visit) {
  for (size_t begin = 0, end = 0; begin < sums.size(); begin = end) {
    uint64_t count = 0;
    for (; end < sums.size() && sums[end].key == sums[begin].key; ++end) count += sums[end].count;
    visit(sums.subspan(begin, end - begin), count);
  }
}

}  // namespace

KeySums::KeySums(StatisticRule rule, std::shared_ptr<SumBudget> budget, uint32_t threads,
                 InstructionSet instruction_set)
    : rule_(std::move(rule)), budget_(std::move(budget)), threads_(threads), instruction_set_(instruction_set) {
  // With four locks a thread, few threads meet at one.
  while (shards_.size() < std::bit_ceil(4 * std::min(threads, 16U))) shards_.emplace_back(instruction_set);
}

void KeySums::RefuseLargeSums() const {
  throw Error(ErrorCode::kLimit, "the labels that feature " + Quoted(rule_.feature) +
                                     " sums pass 2^63, or its counts 2^53. Derive a smaller label.");
}

void KeySums::Charge(uint64_t size_bytes) const {
  if (budget_->used_bytes.fetch_add(size_bytes) + size_bytes <= budget_->limit_bytes) return;
  throw Error(ErrorCode::kLimit, "the statistic of feature " + Quoted(rule_.feature) +
                                     " has more keys than the memory limit holds, and cannot spill. Raise memoryLimit, "
                                     "or derive fewer keys, as with floor(hash(key) * 1000000).");
}

LabelSum KeySums::LabelAt(const Leaves& labels, uint32_t row) const {
  const Value value = ValueAt(labels, row);
  if (value.kind == Value::kReal && Magnitude(value.real) >= 0x1p63) RefuseLargeSums();
  if (value.integer.magnitude > INT64_MAX) RefuseLargeSums();
  const double real = Magnitude(value.real);
  const auto whole = static_cast<int64_t>(real);
  const auto fraction = static_cast<uint64_t>((real - static_cast<double>(whole)) * 0x1p64);
  const LabelSum magnitude = static_cast<LabelSum>(value.integer.magnitude + whole) << 64 | fraction;
  return value.integer.negative || value.real < 0 ? -magnitude : magnitude;
}

void KeySums::AddRows(const Column& keys, const KeyRule& key_rule, const Leaves& labels, const Leaves& row_hashes) {
  const Level outer = keys.depth > 0 ? keys.levels[0] : Level{};
  const Level inner = keys.depth > 1 ? keys.levels[1] : Level{};
  const uint32_t leaves = keys.leaves.count;
  std::vector<ShardBuffer> pending(shards_.size());
  std::array<uint64_t, kGroupLeaves> words;
  for (uint32_t row = 0, leaf = 0; row < keys.rows; ++row) {
    FoldSum own{.count = 1};
    if (rule_.is_target) {
      own.sum = LabelAt(labels, row);
      own.fold = FoldOf(row_hashes, row, rule_.folds);
    }
    for (const uint32_t end = inner.At(outer.At(row + 1)); leaf < end; ++leaf) {
      if (leaf % kBufferedSums == 0) Flush(pending);
      if (leaf % kGroupLeaves == 0) {
        LoadWords(instruction_set_, {keys.leaves, leaf, std::min(kGroupLeaves, leaves - leaf)}, key_rule, words.data());
      }
      own.key = words[leaf % kGroupLeaves];
      KeyBuffer buffer;
      Bytes key;
      if (IsLongWord(own.key)) key_rule.Read(keys.leaves, leaf, buffer, key);
      Buffer(pending, own, key);
    }
  }
  Flush(pending);
}

void KeySums::AddSums(std::span<const Given> sums) {
  std::vector<ShardBuffer> pending(shards_.size());
  for (size_t at = 0; at < sums.size(); ++at) {
    const auto& [key, fold, count, sum] = sums[at];
    if (fold < 0 || fold >= rule_.folds || count < 1 || static_cast<uint64_t>(count) > kMostCount) {
      throw Error(ErrorCode::kIncompatible, "its sums are malformed. Fit it again.");
    }
    if (at % kBufferedSums == 0) Flush(pending);
    Buffer(pending, {sum, WordOf(key), static_cast<uint64_t>(count), static_cast<uint64_t>(fold)}, key);
  }
  Flush(pending);
}

void KeySums::Buffer(std::vector<ShardBuffer>& pending, const FoldSum& own, Bytes key) const {
  ShardBuffer& buffered = pending[MixWord(own.key) & (shards_.size() - 1)];
  buffered.sums.push_back(own);
  if (!IsLongWord(own.key)) return;
  buffered.long_keys += TextOf(key);
  buffered.long_sizes.push_back(key.size);
}

// A shard that another thread holds is put off.
void KeySums::Flush(std::vector<ShardBuffer>& pending) {
  for (const bool waits : {false, true}) {
    for (size_t at = 0; at < pending.size(); ++at) {
      if (pending[at].sums.empty()) continue;
      std::unique_lock lock(shards_[at].mutex, std::try_to_lock);
      if (waits && !lock.owns_lock()) lock.lock();
      if (lock.owns_lock()) Flush(shards_[at], pending[at]);
    }
  }
}

void KeySums::Flush(Shard& shard, ShardBuffer& buffered) {
  MakeRoom(shard, buffered);
  const uint8_t* bytes = BytesOf(buffered.long_keys).data;
  auto size = buffered.long_sizes.begin();
  for (auto own = buffered.sums.begin(); size != buffered.long_sizes.end(); ++own) {
    if (!IsLongWord(own->key)) continue;
    const Bytes key{std::exchange(bytes, bytes + *size), *size};
    ++size;
    int64_t number = shard.long_keys.CountOf(key);
    if (number == 0) {
      number = static_cast<int64_t>(shard.long_keys.size()) + 1;
      shard.long_keys.Add(own->key, key, number);
    }
    own->key = static_cast<uint64_t>(number) << kTagWidth | kLongTag;
  }
  const std::vector<FoldSum>& sums = buffered.sums;
  for (size_t at = 0; at < sums.size(); ++at) {
    if (at + kPrefetchDistance < sums.size()) {
      __builtin_prefetch(&shard.slots[HomeOf(sums[at + kPrefetchDistance], shard.slots.size())], 1);
    }
    Insert(shard, sums[at]);
  }
  buffered.sums.clear();
  buffered.long_keys.clear();
  buffered.long_sizes.clear();
}

// Homes follow a hash's high bits, so growing reads and writes both tables from front to back.
void KeySums::MakeRoom(Shard& shard, const ShardBuffer& buffered) {
  const size_t most_used = shard.used_slots + buffered.sums.size();
  const size_t slots = most_used * 10 > shard.slots.size() * 7 ? most_used * 5 / 2 : shard.slots.size();
  const uint64_t size_bytes = slots * sizeof(FoldSum) + shard.long_keys.BytesFor(buffered.long_sizes.size());
  if (size_bytes > shard.charged_bytes) Charge(size_bytes - std::exchange(shard.charged_bytes, size_bytes));
  if (slots == shard.slots.size()) return;
  const PageArray<FoldSum> old = std::exchange(shard.slots, PageArray<FoldSum>(slots));
  shard.used_slots = 0;
  for (const FoldSum& own : old) {
    if (own.count != 0) Insert(shard, own);
  }
}

void KeySums::Insert(Shard& shard, const FoldSum& own) const {
  const size_t slots = shard.slots.size();
  for (size_t at = HomeOf(own, slots);; at = at + 1 == slots ? 0 : at + 1) {
    FoldSum& slot = shard.slots[at];
    if (slot.count == 0) {
      slot = own;
      ++shard.used_slots;
      return;
    }
    if (slot.key != own.key || slot.fold != own.fold) continue;
    slot.count += own.count;
    if (__builtin_add_overflow(slot.sum, own.sum, &slot.sum) || slot.count > kMostCount) RefuseLargeSums();
    return;
  }
}

std::shared_ptr<KeyStatistic> KeySums::Finish() {
  std::vector<std::span<const FoldSum>> sorted(shards_.size());
  ParallelFor(threads_, shards_.size(), [&](size_t at) { sorted[at] = Sorted(shards_[at].slots); });
  size_t keys = 0;
  size_t sums = 0;
  uint64_t freed_bytes = 0;
  uint64_t long_key_bytes = 0;
  for (size_t at = 0; at < shards_.size(); ++at) {
    ForEachKey(sorted[at], [&](std::span<const FoldSum> /*own*/, uint64_t /*count*/) { ++keys; });
    sums += sorted[at].size();
    freed_bytes += shards_[at].charged_bytes;
    long_key_bytes += shards_[at].long_keys.BytesFor(0);
  }
  Charge(keys * (sizeof(KeyRun) + sizeof(uint64_t)) + sums * sizeof(FoldSum) + long_key_bytes);

  std::vector<KeyRun> runs;
  runs.reserve(keys);
  for (size_t at = 0; at < shards_.size(); ++at) {
    std::vector<const KeyRecord*> records(shards_[at].long_keys.size() + 1);
    shards_[at].long_keys.ForEach([&](const CountedKey& key) { records[key.count] = key.record; });
    ForEachKey(sorted[at], [&](std::span<const FoldSum> own, uint64_t count) {
      const uint64_t word = own[0].key;
      runs.push_back({count, word, IsLongWord(word) ? records[word >> kTagWidth] : nullptr, own});
    });
  }
  std::sort(runs.begin(), runs.end());

  auto statistic = std::make_shared<KeyStatistic>(KeyStatistic{rule_, std::make_shared<Vocabulary>()});
  statistic->keys->Reserve(keys);
  statistic->sums.reserve(sums);
  for (size_t id = 0; id < keys; ++id) {
    if (id + kPrefetchDistance < keys) __builtin_prefetch(runs[id + kPrefetchDistance].sums.data());
    const KeyRun& run = runs[id];
    KeyBuffer buffer;
    const Bytes key = CountedKey{0, run.word, run.record}.Key(buffer);
    if (key.size > 0) statistic->keys->Append(key, static_cast<int64_t>(id), static_cast<int64_t>(run.count));
    for (const FoldSum& own : run.sums) statistic->sums.emplace_back(own).key = id;
  }
  runs = std::vector<KeyRun>();
  shards_.clear();
  budget_->used_bytes -= freed_bytes + keys * sizeof(KeyRun);
  Evaluate(*statistic);
  return statistic;
}

void KeySums::Evaluate(KeyStatistic& statistic) const {
  // Where the magnitudes fit, so does every sum of some of them.
  LabelSum magnitudes = 0;
  LabelSum total = 0;
  uint64_t total_count = 0;
  for (const FoldSum& own : statistic.sums) {
    total_count += own.count;
    const bool overflows = own.sum < 0 ? __builtin_sub_overflow(magnitudes, own.sum, &magnitudes)
                                       : __builtin_add_overflow(magnitudes, own.sum, &magnitudes);
    if (overflows || total_count > kMostCount) RefuseLargeSums();
    total += own.sum;
  }
  const double mean = statistic.mean = total_count == 0 ? 0 : ToDouble(total) / static_cast<double>(total_count);
  // With no rows it is the mean itself, so that not even a last bit tells a key that was left out from an unseen one.
  const auto value_of = [&](LabelSum sum, uint64_t count) {
    const auto rows = static_cast<double>(count);
    if (!rule_.is_target) return rows;
    return count == 0 ? mean : (ToDouble(sum) + rule_.smoothing * mean) / (rows + rule_.smoothing);
  };

  const size_t keys = statistic.keys->size();
  const size_t folds = rule_.is_target ? rule_.folds : 0;
  Charge((keys + 1) * (1 + folds) * sizeof(double));
  statistic.values = std::make_shared<std::vector<double>>(keys + 1, value_of(0, 0));
  statistic.fold_values =
      folds == 0 ? statistic.values : std::make_shared<std::vector<double>>((keys + 1) * folds, mean);
  ForEachKey(statistic.sums, [&](std::span<const FoldSum> sums, uint64_t count) {
    const uint64_t id = sums[0].key;
    if (id == keys) return;
    LabelSum sum = 0;
    for (const FoldSum& own : sums) sum += own.sum;
    const double whole = (*statistic.values)[id] = value_of(sum, count);
    if (folds == 0) return;
    double* const left_out = &(*statistic.fold_values)[id * folds];
    std::fill_n(left_out, folds, whole);
    for (const FoldSum& own : sums) left_out[own.fold] = value_of(sum - own.sum, count - own.count);
  });
}

}  // namespace serrate

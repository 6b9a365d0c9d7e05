#include "ops/vocabulary.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "core/error.h"

namespace serrate {
namespace {

/// Small tables are kept sparse so that few buckets overflow. Large ones take under 18 bytes a key.
size_t BucketsFor(size_t keys) {
  constexpr size_t kLargeTableKeys = size_t{1} << 21;
  return 1 + (keys < kLargeTableKeys ? keys * 4 / 11 : keys * 10 / 36);
}

}  // namespace

void Vocabulary::Append(Bytes key, int64_t id, int64_t count) {
  if (id < 0 || id >= INT32_MAX || size() >= INT32_MAX || record_units() >= INT32_MAX) {
    throw Error(ErrorCode::kLimit,
                "a vocabulary holds ids from 0 to 2,147,483,646 and 16 GiB of long keys. Raise \"minCount\", set "
                "\"maxSize\" or use \"hash\" ids.");
  }
  if (size() == 0) first_id_ = static_cast<int32_t>(id);
  if (ids_.empty() && id != first_id_ + static_cast<int64_t>(size())) {
    ids_.resize(size());
    std::iota(ids_.begin(), ids_.end(), first_id_);
  }
  if (!ids_.empty()) ids_.push_back(static_cast<int32_t>(id));
  largest_id_ = std::max(largest_id_, id);

  const uint64_t word = WordOf(key);
  words_.push_back(IsLongWord(word) ? records_.Append(key, id) << kTagWidth | kLongTag : word);
  ++size_;
  if (counts_.empty() || counts_.back().count != count) counts_.push_back({0, count});
  counts_.back().end = size();
}

void Vocabulary::Compact() {
  // Enough for the most common keys, which `inspect` and the check of a GPU read.
  constexpr ptrdiff_t kKeptWords = 4096;
  View();
  // A position is found again from its id.
  if (ids_.empty() && size_ > kKeptWords) words_ = std::vector(words_.begin(), words_.begin() + kKeptWords);
}

uint64_t Vocabulary::WordAt(size_t position) const {
  if (position < words_.size()) return words_[position];
  if (is_restored_) return restored_[position];
  const std::lock_guard lock(derived_mutex_);
  if (is_restored_) return restored_[position];
  restored_ = PageArray<uint64_t>(size_);
  for (const Bucket& bucket : buckets_) {
    for (uint32_t slot = 0; slot < kBucketSlots && bucket.values[slot] != kAbsent; ++slot) {
      const uint64_t value = bucket.values[slot];
      const bool is_long = IsLongWord(bucket.words[slot]);
      const uint64_t id = is_long ? records_[value].payload : value;
      restored_[id - first_id_] = is_long ? value << kTagWidth | kLongTag : bucket.words[slot];
    }
  }
  is_restored_ = true;
  return restored_[position];
}

Bytes Vocabulary::KeyAt(size_t position, KeyBuffer& buffer) const {
  const uint64_t word = WordAt(position);
  return IsLongWord(word) ? records_[word >> kTagWidth].key() : KeyOfWord(word, buffer);
}

int32_t Vocabulary::IdAt(size_t position) const {
  return ids_.empty() ? first_id_ + static_cast<int32_t>(position) : ids_[position];
}

int64_t Vocabulary::CountAt(size_t position) const {
  return std::partition_point(counts_.begin(), counts_.end(), [&](CountRun run) { return run.end <= position; })->count;
}

std::optional<size_t> Vocabulary::PositionOf(int64_t id) const {
  if (ids_.empty()) return id >= first_id_ && id <= largest_id_ ? std::optional<size_t>(id - first_id_) : std::nullopt;
  const std::lock_guard lock(derived_mutex_);
  std::vector<uint32_t>& order = positions_by_id_;
  if (order.empty()) {
    order.resize(size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return ids_[a] < ids_[b]; });
  }
  const auto found = std::partition_point(order.begin(), order.end(), [&](uint32_t at) { return ids_[at] < id; });
  return found != order.end() && ids_[*found] == id ? std::optional<size_t>(*found) : std::nullopt;
}

int64_t Vocabulary::TotalCount() const {
  uint64_t total = 0;
  size_t begin = 0;
  for (const CountRun& run : counts_) {
    if (run.count != kNoCount) total += static_cast<uint64_t>(run.count) * (run.end - begin);
    begin = run.end;
  }
  return static_cast<int64_t>(total);
}

std::vector<size_t> Vocabulary::MostCommon(size_t most) const {
  std::vector<size_t> runs(counts_.size());
  std::iota(runs.begin(), runs.end(), 0);
  const auto sorted_end = runs.begin() + static_cast<ptrdiff_t>(std::min(most, runs.size()));
  std::partial_sort(runs.begin(), sorted_end, runs.end(), [&](size_t a, size_t b) {
    return counts_[a].count != counts_[b].count ? counts_[a].count > counts_[b].count : a < b;
  });
  std::vector<size_t> positions;
  for (auto run = runs.begin(); run != sorted_end; ++run) {
    size_t position = *run == 0 ? 0 : counts_[*run - 1].end;
    while (position < counts_[*run].end && positions.size() < most) positions.push_back(position++);
  }
  return positions;
}

VocabularyView Vocabulary::View() const {
  const std::lock_guard lock(derived_mutex_);
  if (buckets_.size() == 0) BuildTable();
  return {buckets_.data(), buckets_.size(), records_.units().data()};
}

VocabularyView Vocabulary::View(const ConstantUploader& keep) const {
  const VocabularyView host = View();
  return {keep(host.buckets, host.bucket_count), host.bucket_count, keep(host.records, record_units())};
}

// Keys go in by position, so the common ones, which come first, sit in their home buckets.
void Vocabulary::BuildTable() const {
  constexpr size_t kPrefetchDistance = 16;
  PageArray<Bucket> buckets(BucketsFor(size()));
  for (Bucket& bucket : buckets) bucket.values.fill(kAbsent);
  const VocabularyView view{buckets.data(), buckets.size(), records_.units().data()};

  for (size_t position = 0; position < size(); ++position) {
    if (position + kPrefetchDistance < size()) {
      __builtin_prefetch(&buckets[view.HomeOf(words_[position + kPrefetchDistance])], 1);
    }
    KeyBuffer buffer;
    const bool is_long = IsLongWord(words_[position]);
    const Bytes key = is_long ? KeyAt(position, buffer) : Bytes{};
    const uint64_t word = is_long ? LongWordOf(key) : words_[position];
    if (view.Find(word, key) != kAbsent) {
      throw Error(ErrorCode::kBadData,
                  "the key " + Quoted(TextOf(KeyAt(position, buffer))) + " is listed twice. Keep one entry for it.");
    }
    uint64_t at = view.HomeOf(word);
    for (; buckets[at].values[kBucketSlots - 1] != kAbsent; at = view.After(at)) {
      buckets[at].values[kBucketSlots] = kOverflowed;
    }
    Bucket& bucket = buckets[at];
    uint32_t slot = 0;
    for (uint32_t used = 0; used < kBucketSlots; ++used) slot += bucket.values[used] == kAbsent ? 0 : 1;
    bucket.words[slot] = word;
    bucket.values[slot] = is_long ? static_cast<int32_t>(words_[position] >> kTagWidth) : IdAt(position);
  }
  buckets_ = std::move(buckets);
}

}  // namespace serrate

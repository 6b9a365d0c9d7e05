#include "ops/vocabulary.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "core/error.h"

namespace serrate {
namespace {

/// Enough for the most common keys, which `inspect` and the check of a GPU read.
constexpr size_t kKeptWords = 4096;
/// Keys enter a table in groups whose buckets fit in the first cache.
constexpr size_t kGroupKeys = 256;

/// Small tables are kept sparse so that few buckets overflow. Large ones take under 18 bytes a key.
size_t BucketsFor(size_t keys) {
  constexpr size_t kLargeTableKeys = size_t{1} << 21;
  constexpr size_t kSmallTableKeys = size_t{1} << 18;
  if (keys < kSmallTableKeys) return 1 + keys / 2;
  return 1 + (keys < kLargeTableKeys ? keys * 4 / 11 : keys * 10 / 36);
}

PageArray<Bucket> EmptyTable(size_t keys) {
  PageArray<Bucket> buckets(BucketsFor(keys));
  for (Bucket& bucket : buckets) bucket.values.fill(kAbsent);
  return buckets;
}

bool IsFull(const Bucket& bucket) { return bucket.values[kBucketSlots - 1] != kAbsent; }

/// Fetches the first `count` buckets, and those that follow full ones, up to `last`. The loop that fetches does nothing
/// else, so that many misses of the TLB overlap. GCC would drop a call that only prefetches.
[[gnu::always_inline]] inline void FetchChains(std::array<Bucket*, kGroupKeys> chains, size_t count,
                                               const Bucket* last) {
  while (count > 0) {
    for (size_t i = 0; i < count; ++i) __builtin_prefetch(chains[i], 1);
    size_t going_on = 0;
    for (size_t i = 0; i < count; ++i) {
      Bucket* const bucket = chains[i];
      chains[going_on] = bucket + 1;
      going_on += bucket != last && IsFull(*bucket) ? 1 : 0;
    }
    count = going_on;
  }
}

/// Free slots count too. It takes no branch.
bool HoldsWord(const Bucket& bucket, uint64_t word) {
  uint32_t matches = 0;
  for (const uint64_t held : bucket.words) matches += held == word ? 1 : 0;
  return matches > 0;
}

/// `WordOf` in one load, where the memory up to `end` allows.
uint64_t WordOfWithin(Bytes key, const uint8_t* end) {
  constexpr uint64_t kEveryByte = 0x0101010101010101;
  if (key.size == 0 || key.size > sizeof(uint64_t) || end - key.data < ptrdiff_t{sizeof(uint64_t)}) return WordOf(key);
  const uint64_t mask = UINT64_MAX >> (64 - 8 * key.size);
  const uint64_t word = LoadUnaligned<uint64_t>(key.data) & mask;
  const bool has_nul = ((word - kEveryByte) & ~word & (0x80 * kEveryByte) & mask) != 0;
  return has_nul ? WordOf(key) : word;
}

[[noreturn]] void RefuseAsTooLarge() {
  throw Error(ErrorCode::kLimit,
              "a vocabulary holds ids from 0 to 2,147,483,646 and 16 GiB of long keys. Raise \"minCount\", set "
              "\"maxSize\" or use \"hash\" ids.");
}

}  // namespace

inline uint64_t Vocabulary::ListedWord(uint64_t word, Bytes key, int64_t id) {
  if (!IsLongWord(word)) return word;
  if (record_units() >= INT32_MAX) RefuseAsTooLarge();
  return records_.Append(key, id) << kTagWidth | kLongTag;
}

inline void Vocabulary::ExtendCounts(size_t end, int64_t count) {
  if (counts_.empty() || counts_.back().count != count) counts_.push_back({0, count});
  counts_.back().end = end;
}

void Vocabulary::Append(Bytes key, int64_t id, int64_t count) {
  if (id < 0 || id >= INT32_MAX || size() >= INT32_MAX) RefuseAsTooLarge();
  if (size() == 0) first_id_ = static_cast<int32_t>(id);
  if (ids_.empty() && id != first_id_ + static_cast<int64_t>(size())) {
    ids_.resize(size());
    std::iota(ids_.begin(), ids_.end(), first_id_);
  }
  if (!ids_.empty()) ids_.push_back(static_cast<int32_t>(id));
  largest_id_ = std::max(largest_id_, id);
  words_.push_back(ListedWord(WordOf(key), key, id));
  ExtendCounts(++size_, count);
}

bool Vocabulary::IsContinuedBy(std::span<const int64_t> ids) const {
  if (size_ == 0 || !ids_.empty() || largest_id_ + std::ssize(ids) >= INT32_MAX) return false;
  int64_t differences = 0;
  int64_t next = largest_id_;
  for (const int64_t id : ids) differences |= id ^ ++next;
  return differences == 0;
}

void Vocabulary::AppendToTable(const LentEntries& entries, size_t total_keys) {
  const size_t added = entries.ids.size();
  if (size_ + added > total_keys) throw Error(ErrorCode::kIncompatible, "it has too many keys. Fit it again.");
  if (buckets_.size() == 0) buckets_ = EmptyTable(total_keys);
  const size_t listed = words_.size();
  if (IsContinuedBy(entries.ids) && listed >= kKeptWords) {
    words_.resize(listed + added);
    uint64_t* word = words_.data() + listed;
    size_t end = size_;
    entries.ForEach([&, bytes_end = std::to_address(entries.bytes.end())](Bytes key, int64_t id, int64_t count) {
      *word++ = ListedWord(WordOfWithin(key, bytes_end), key, id);
      ExtendCounts(++end, count);
    });
    size_ = end;
    largest_id_ += static_cast<int64_t>(added);
  } else {
    // A position is found again from its id, so other ids need the whole list.
    if (listed < size_) {
      words_.resize(size_);
      ListWordsOfTable(words_.data());
    }
    entries.ForEach([&](Bytes key, int64_t id, int64_t count) { Append(key, id, count); });
  }
  Insert(std::span(words_).last(added), buckets_);
  if (ids_.empty()) {
    words_.resize(std::min(size_, kKeptWords));
  } else {
    words_.reserve(total_keys);
  }
  if (size_ == total_keys) words_.shrink_to_fit();
}

void Vocabulary::ListWordsOfTable(uint64_t* words) const {
  for (const Bucket& bucket : buckets_) {
    for (uint32_t slot = 0; slot < kBucketSlots && bucket.values[slot] != kAbsent; ++slot) {
      const uint64_t value = bucket.values[slot];
      const bool is_long = IsLongWord(bucket.words[slot]);
      const uint64_t id = is_long ? records_[value].payload : value;
      words[id - first_id_] = is_long ? value << kTagWidth | kLongTag : bucket.words[slot];
    }
  }
}

uint64_t Vocabulary::WordAt(size_t position) const {
  if (position < words_.size()) return words_[position];
  if (is_restored_) return restored_[position];
  const std::lock_guard lock(derived_mutex_);
  if (is_restored_) return restored_[position];
  restored_ = PageArray<uint64_t>(size_);
  ListWordsOfTable(restored_.data());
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
  if (buckets_.size() == 0) {
    PageArray<Bucket> buckets = EmptyTable(size_);
    Insert(words_, buckets);
    buckets_ = std::move(buckets);
  }
  return {buckets_.data(), buckets_.size(), records_.units().data()};
}

VocabularyView Vocabulary::View(const ConstantUploader& upload) const {
  const VocabularyView host = View();
  return {upload(host.buckets, host.bucket_count), host.bucket_count, upload(host.records, record_units())};
}

// Keys go in by position, so the common ones, which come first, sit in their home buckets.
void Vocabulary::Insert(std::span<const uint64_t> words, const PageArray<Bucket>& buckets) const {
  const VocabularyView view{buckets.data(), buckets.size(), records_.units().data()};
  const auto long_key = [&](uint64_t listed) {
    return IsLongWord(listed) ? records_[listed >> kTagWidth].key() : Bytes{};
  };
  std::array<uint64_t, kGroupKeys> hashed{};
  std::array<Bucket*, kGroupKeys> homes{};

  for (size_t first = 0; first < words.size(); first += kGroupKeys) {
    const std::span group = words.subspan(first, std::min(kGroupKeys, words.size() - first));
    for (size_t i = 0; i < group.size(); ++i) {
      hashed[i] = IsLongWord(group[i]) ? LongWordOf(long_key(group[i])) : group[i];
      homes[i] = &buckets[view.HomeOf(hashed[i])];
    }
    FetchChains(homes, group.size(), buckets.end() - 1);

    const size_t position = size_ - words.size() + first;
    for (size_t i = 0; i < group.size(); ++i) {
      const uint64_t word = hashed[i];
      const int32_t value = IsLongWord(word) ? static_cast<int32_t>(group[i] >> kTagWidth) : IdAt(position + i);
      bool has_met_word = false;
      Bucket* bucket = homes[i];
      for (; IsFull(*bucket); bucket = bucket + 1 == buckets.end() ? buckets.begin() : bucket + 1) {
        has_met_word |= HoldsWord(*bucket, word);
        bucket->values[kBucketSlots] = kOverflowed;
      }
      if ((has_met_word || HoldsWord(*bucket, word)) && view.Find(word, long_key(group[i])) != kAbsent) {
        KeyBuffer buffer;
        const Bytes key = IsLongWord(word) ? long_key(group[i]) : KeyOfWord(word, buffer);
        throw Error(ErrorCode::kBadData, "the key " + Quoted(TextOf(key)) + " is listed twice. Keep one entry for it.");
      }
      uint32_t slot = 0;
      for (uint32_t used = 0; used < kBucketSlots - 1; ++used) slot += bucket->values[used] == kAbsent ? 0 : 1;
      bucket->words[slot] = word;
      bucket->values[slot] = value;
    }
  }
}

}  // namespace serrate

#include "fit/rare_keys.h"

#include <algorithm>
#include <iterator>

namespace serrate {
namespace {

template <class Entry>
Entry NthBest(std::vector<Entry>& entries, size_t rank) {
  std::nth_element(entries.begin(), entries.begin() + static_cast<ptrdiff_t>(rank), entries.end());
  return entries[rank];
}

}  // namespace

void RareKeys::Absorb(RareKeys other) {
  entries_.insert(entries_.end(), other.entries_.begin(), other.entries_.end());
  std::move(other.long_keys_.begin(), other.long_keys_.end(), std::back_inserter(long_keys_));
  if (entries_.size() >= 2 * kMostKeys) Prune();
}

void RareKeys::Prune() {
  // A sample gives a cutoff for a fraction of the cost of the exact one, and nearly always leaves enough.
  constexpr size_t kStride = 64;
  std::vector<Entry> sample;
  for (size_t at = 0; at < entries_.size(); at += kStride) sample.push_back(entries_[at]);
  cutoff_ = NthBest(sample, kMostKeys / kStride * 9 / 8);
  const auto is_better = [&](const Entry& entry) { return entry < cutoff_; };
  const auto left = static_cast<size_t>(std::ranges::count_if(entries_, is_better));
  if (left < kMostKeys || left > kMostKeys * 3 / 2) cutoff_ = NthBest(entries_, kMostKeys);
  size_t kept = 0;
  for (const Entry entry : entries_) {
    entries_[kept] = entry;
    kept += is_better(entry) ? 1 : 0;
  }
  entries_.resize(kept);
  std::erase_if(long_keys_, [&](const LongKey& key) { return !(key.entry < cutoff_); });
}

std::shared_ptr<Vocabulary> RareKeys::List() const {
  std::vector<LongKey> keys = long_keys_;
  for (const Entry& entry : entries_) {
    KeyBuffer buffer;
    if (!IsLongWord(entry.word)) keys.push_back({entry, std::string(TextOf(KeyOfWord(entry.word, buffer)))});
  }
  if (keys.size() > kMostKeys) {
    std::ranges::nth_element(keys, keys.begin() + kMostKeys, std::less<>(), &LongKey::entry);
    keys.resize(kMostKeys);
  }
  std::sort(keys.begin(), keys.end(), [](const LongKey& a, const LongKey& b) {
    return a.entry.count != b.entry.count ? a.entry.count > b.entry.count : a.bytes < b.bytes;
  });
  auto list = std::make_shared<Vocabulary>();
  for (const LongKey& key : keys) list->Append(BytesOf(key.bytes), static_cast<int64_t>(list->size()), key.entry.count);
  return list;
}

}  // namespace serrate

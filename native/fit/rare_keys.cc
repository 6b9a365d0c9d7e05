#include "fit/rare_keys.h"

#include <algorithm>
#include <iterator>

namespace serrate {

void RareKeys::Absorb(RareKeys other) {
  entries_.insert(entries_.end(), other.entries_.begin(), other.entries_.end());
  std::move(other.long_keys_.begin(), other.long_keys_.end(), std::back_inserter(long_keys_));
  Prune();
}

void RareKeys::Prune() {
  if (entries_.size() <= kMostKeys) return;
  std::nth_element(entries_.begin(), entries_.begin() + kMostKeys, entries_.end());
  cutoff_ = entries_[kMostKeys];
  entries_.resize(kMostKeys);
  std::erase_if(long_keys_, [&](const LongKey& key) { return !(key.entry < cutoff_); });
}

std::shared_ptr<Vocabulary> RareKeys::List() const {
  std::vector<LongKey> keys = long_keys_;
  for (const Entry& entry : entries_) {
    KeyBuffer buffer;
    if (!IsLongWord(entry.word)) keys.push_back({entry, std::string(TextOf(KeyOfWord(entry.word, buffer)))});
  }
  std::sort(keys.begin(), keys.end(), [](const LongKey& a, const LongKey& b) {
    return a.entry.count != b.entry.count ? a.entry.count > b.entry.count : a.bytes < b.bytes;
  });
  auto list = std::make_shared<Vocabulary>();
  for (const LongKey& key : keys) list->Append(BytesOf(key.bytes), static_cast<int64_t>(list->size()), key.entry.count);
  return list;
}

}  // namespace serrate

#include "fit/ranking.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <vector>

namespace serrate {
namespace {

struct Candidate {
  CountedKey counted;
  /// The first 8 bytes, big-endian, which settle nearly every tie without a visit to the key.
  uint64_t prefix;

  bool operator<(const Candidate& other) const {
    if (counted.count != other.counted.count) return counted.count > other.counted.count;
    if (prefix != other.prefix) return prefix < other.prefix;
    KeyBuffer own_buffer;
    KeyBuffer other_buffer;
    return TextOf(counted.Key(own_buffer)) < TextOf(other.counted.Key(other_buffer));
  }
};

uint64_t PrefixOf(Bytes key) {
  uint64_t prefix = 0;
  if (key.size > 0) std::memcpy(&prefix, key.data, std::min<size_t>(key.size, sizeof(prefix)));
  return __builtin_bswap64(prefix);
}

/// The keys of a vocabulary, or none.
class KeySet {
 public:
  explicit KeySet(const Vocabulary* keys) : table_(keys != nullptr ? keys->View() : VocabularyView{}) {}

  bool Has(const CountedKey& counted) const {
    if (table_.buckets == nullptr) return false;
    return table_.Find(counted.word, counted.record != nullptr ? counted.record->key() : Bytes{}) != kAbsent;
  }

 private:
  VocabularyView table_;
};

void AddKeys(const Vocabulary* keys, bool adds_counts, SharedCounts& counts) {
  KeyBuffer buffer;
  for (size_t position = 0; keys != nullptr && position < keys->size(); ++position) {
    counts.Add(keys->KeyAt(position, buffer), adds_counts ? keys->CountAt(position) : 0);
  }
}

}  // namespace

std::shared_ptr<Vocabulary> Rank(SharedCounts& counts, const Ranking& ranking) {
  const Vocabulary* base = ranking.base.get();
  const KeySet known(base);
  const KeySet required(ranking.required.get());
  const KeySet joined(ranking.joined.get());
  Vocabulary listed_keys;
  for (const std::string& key : std::set(ranking.required_keys.begin(), ranking.required_keys.end())) {
    listed_keys.Append(BytesOf(key), 0, kNoCount);
  }
  const KeySet listed(listed_keys.size() > 0 ? &listed_keys : nullptr);
  AddKeys(&listed_keys, /*adds_counts=*/false, counts);
  AddKeys(ranking.required.get(), /*adds_counts=*/false, counts);
  AddKeys(ranking.joined.get(), /*adds_counts=*/true, counts);
  KeyBuffer buffer;
  std::vector<Candidate> candidates;
  for (const SharedCounts::Shard& shard : counts.shards()) {
    shard.counter.ForEach([&](const CountedKey& counted) {
      if (counted.count < ranking.min_count && !required.Has(counted) && !joined.Has(counted) && !listed.Has(counted))
        return;
      if (!known.Has(counted)) candidates.push_back({counted, PrefixOf(counted.Key(buffer))});
    });
  }
  const size_t base_size = base != nullptr ? base->size() : 0;
  const uint64_t room = ranking.max_size - std::min<uint64_t>(ranking.max_size, base_size);
  if (room < candidates.size()) {
    std::nth_element(candidates.begin(), candidates.begin() + static_cast<ptrdiff_t>(room), candidates.end());
    candidates.resize(room);
  }
  std::sort(candidates.begin(), candidates.end());

  auto vocabulary = std::make_shared<Vocabulary>();
  vocabulary->Reserve(base_size + candidates.size());
  for (size_t position = 0; position < base_size; ++position) {
    const Bytes key = base->KeyAt(position, buffer);
    const int64_t count = base->CountAt(position);
    vocabulary->Append(key, base->IdAt(position), count == kNoCount ? kNoCount : count + counts.CountOf(key));
  }
  int64_t id = ranking.first_id;
  for (const auto& [counted, prefix] : candidates) vocabulary->Append(counted.Key(buffer), id++, counted.count);
  return vocabulary;
}

}  // namespace serrate

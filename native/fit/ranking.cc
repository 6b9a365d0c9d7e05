#include "fit/ranking.h"

#include <algorithm>
#include <cstring>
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

}  // namespace

std::shared_ptr<Vocabulary> Rank(SharedCounts& counts, const Ranking& ranking) {
  const Vocabulary* base = ranking.base.get();
  const VocabularyView known = base != nullptr ? base->View() : VocabularyView{};
  KeyBuffer buffer;
  std::vector<Candidate> candidates;
  for (const SharedCounts::Shard& shard : counts.shards()) {
    shard.counter.ForEach([&](const CountedKey& counted) {
      if (counted.count < ranking.min_count) return;
      const Bytes key = counted.Key(buffer);
      if (base == nullptr || known.Find(counted.word, key) == kAbsent) candidates.push_back({counted, PrefixOf(key)});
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

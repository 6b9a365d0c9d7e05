#include "fit/ranking.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace serrate {
namespace {

struct Candidate {
  int64_t count;
  /// The first 8 bytes, big-endian, which settle nearly every tie without a visit to the key.
  uint64_t prefix;
  Bytes key;

  bool operator<(const Candidate& other) const {
    if (count != other.count) return count > other.count;
    return prefix != other.prefix ? prefix < other.prefix : TextOf(key) < TextOf(other.key);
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
  std::vector<Candidate> candidates;
  for (const SharedCounts::Shard& shard : counts.shards()) {
    shard.counter.ForEach([&](Bytes key, int64_t count) {
      if (count < ranking.min_count || (base != nullptr && known.Find(WordOf(key), key) != kAbsent)) return;
      candidates.push_back({count, PrefixOf(key), key});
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
    const Bytes key = base->KeyAt(position);
    const int64_t count = base->CountAt(position);
    vocabulary->Append(key, base->IdAt(position), count == kNoCount ? kNoCount : count + counts.CountOf(key));
  }
  int64_t id = ranking.first_id;
  for (const Candidate& candidate : candidates) {
    const bool is_short = candidate.key.size <= sizeof(uint64_t);
    const uint64_t bytes = __builtin_bswap64(candidate.prefix);
    vocabulary->Append(is_short ? Bytes{reinterpret_cast<const uint8_t*>(&bytes), candidate.key.size} : candidate.key,
                       id++, candidate.count);
  }
  return vocabulary;
}

}  // namespace serrate

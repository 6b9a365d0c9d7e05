#include "fit/ranking.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <vector>

#include "core/thread_pool.h"
#include "fit/candidate.h"

namespace serrate {
namespace {

/// The keys of a vocabulary, or none.
class KeySet {
 public:
  explicit KeySet(const Vocabulary* keys) : table_(keys != nullptr ? keys->View() : VocabularyView{}) {}

  int32_t IdOf(const CountedKey& key) const {
    return table_.buckets == nullptr ? kAbsent : table_.Find(key.word, key.LongKey());
  }
  bool Has(const CountedKey& key) const { return IdOf(key) != kAbsent; }

 private:
  VocabularyView table_;
};

void AddKeys(const Vocabulary* keys, bool adds_counts, SharedCounts& counts) {
  KeyBuffer buffer;
  for (size_t position = 0; keys != nullptr && position < keys->size(); ++position) {
    counts.Add(keys->KeyAt(position, buffer), adds_counts ? keys->CountAt(position) : 0);
  }
}

std::unique_ptr<Vocabulary> VocabularyOf(const std::vector<std::string>& keys) {
  auto vocabulary = keys.empty() ? nullptr : std::make_unique<Vocabulary>();
  for (const std::string& key : std::set(keys.begin(), keys.end())) vocabulary->Append(BytesOf(key), 0, kNoCount);
  return vocabulary;
}

class Ranker {
 public:
  Ranker(SharedCounts& counts, const Ranking& ranking)
      : counts_(counts),
        ranking_(ranking),
        listed_(VocabularyOf(ranking.required_keys)),
        known_(ranking.base.get()),
        required_{KeySet(ranking.required.get()), KeySet(ranking.joined.get()), KeySet(listed_.get())},
        base_counts_(ranking.base ? ranking.base->size() : 0),
        room_(ranking.max_size - std::min<uint64_t>(ranking.max_size, base_counts_.size())) {}

  Ranked Run() {
    counts_.has_spilled() ? RankOnDisk() : RankInMemory();
    return {vocabulary_, distinct_keys_, candidate_keys_ - std::min<uint64_t>(candidate_keys_, room_), rare_};
  }

 private:
  bool IsRequired(const CountedKey& key) const {
    return std::ranges::any_of(required_, [&](const KeySet& set) { return set.Has(key); });
  }

  /// Safe from many threads, as each key is in one part.
  [[gnu::flatten]] void Collect(const KeyCounter& counter, std::vector<Candidate>& candidates, RareKeys& rare) {
    distinct_keys_ += counter.size();
    const size_t earlier = candidates.size();
    const bool may_be_required = ranking_.required || ranking_.joined || listed_;
    counter.ForEach([&, min_count = ranking_.min_count](const CountedKey& key) {
      if (const int32_t id = known_.IdOf(key); id != kAbsent) {
        // Keys that share an id were given without counts.
        const size_t position = ranking_.base->PositionOf(id).value_or(0);
        if (ranking_.base->CountAt(position) != kNoCount) base_counts_[position] = key.count;
      } else if (key.count >= min_count || (may_be_required && IsRequired(key))) {
        candidates.emplace_back(key);
      } else {
        rare.Offer(key);
      }
    });
    candidate_keys_ += candidates.size() - earlier;
  }

  void SortBest(std::vector<Candidate>& candidates) const {
    if (room_ < candidates.size()) {
      std::nth_element(candidates.begin(), candidates.begin() + static_cast<ptrdiff_t>(room_), candidates.end());
      candidates.resize(room_);
    }
    SortCandidates(candidates);
  }

  void StartVocabulary(uint64_t new_keys, uint64_t record_units) {
    vocabulary_->Reserve(base_counts_.size() + std::min(new_keys, room_), new_keys <= room_ ? record_units : 0);
    KeyBuffer buffer;
    for (size_t position = 0; position < base_counts_.size(); ++position) {
      const Vocabulary& base = *ranking_.base;
      vocabulary_->Append(base.KeyAt(position, buffer), base.IdAt(position),
                          base.CountAt(position) + base_counts_[position]);
    }
  }

  void Keep(const CountedKey& key) {
    KeyBuffer buffer;
    const auto kept = static_cast<int64_t>(vocabulary_->size() - base_counts_.size());
    vocabulary_->Append(key.Key(buffer), ranking_.first_id + kept, key.count);
  }

  void RankInMemory() {
    size_t keys = 0;
    for (const SharedCounts::Shard& shard : counts_.shards()) keys += shard.counter.size();
    std::vector<Candidate> candidates;
    candidates.reserve(keys);  // Pages that stay untouched cost nothing.
    for (const SharedCounts::Shard& shard : counts_.shards()) Collect(shard.counter, candidates, *rare_);
    SortBest(candidates);
    StartVocabulary(candidates.size(), 0);
    for (const Candidate& candidate : candidates) Keep(candidate.counted);
  }

  /// Sorts each part into a run on disk, and merges the runs.
  void RankOnDisk() {
    SpillFile& file = counts_.budget().file();
    std::vector<SpilledKeys> runs(counts_.part_count());
    std::mutex rare_mutex;
    ParallelFor(counts_.budget().threads(), runs.size(), [&](size_t part) {
      counts_.VisitPart(part, [&](const KeyCounter& counter) {
        std::vector<Candidate> candidates;
        candidates.reserve(counter.size());
        RareKeys rare;
        Collect(counter, candidates, rare);
        SortBest(candidates);
        SpillWriter writer(file);
        for (const Candidate& candidate : candidates) writer.Add(candidate.counted);
        runs[part] = writer.Finish();
        const std::lock_guard lock(rare_mutex);
        rare_->Absorb(std::move(rare));
      });
    });
    SpilledKeys all;
    for (const SpilledKeys& run : runs) all.Add(run);
    StartVocabulary(all.keys, all.record_units);
    Merge(file, runs);
  }

  void Merge(const SpillFile& file, const std::vector<SpilledKeys>& runs) {
    struct Head {
      SpillReader reader;
      Candidate next;

      bool Advance() {
        CountedKey key{};
        const bool has_next = reader.Next(key);
        if (has_next) next = Candidate(key);
        return has_next;
      }
    };
    std::deque<Head> heads;
    std::vector<Head*> heap;
    for (const SpilledKeys& run : runs) {
      if (heads.emplace_back(Head{SpillReader(file, run)}).Advance()) heap.push_back(&heads.back());
    }
    const auto is_later = [](const Head* a, const Head* b) { return b->next < a->next; };
    std::make_heap(heap.begin(), heap.end(), is_later);
    for (uint64_t kept = 0; kept < room_ && !heap.empty(); ++kept) {
      std::pop_heap(heap.begin(), heap.end(), is_later);
      Keep(heap.back()->next.counted);
      heap.back()->Advance() ? std::push_heap(heap.begin(), heap.end(), is_later) : heap.pop_back();
    }
  }

  SharedCounts& counts_;
  const Ranking& ranking_;
  const std::unique_ptr<Vocabulary> listed_;
  const KeySet known_;
  const std::array<KeySet, 3> required_;
  /// What the new data adds to each key of the base.
  std::vector<int64_t> base_counts_;
  const uint64_t room_;
  std::atomic<uint64_t> distinct_keys_ = 0;
  std::atomic<uint64_t> candidate_keys_ = 0;
  const std::shared_ptr<RareKeys> rare_ = std::make_shared<RareKeys>();
  const std::shared_ptr<Vocabulary> vocabulary_ = std::make_shared<Vocabulary>();
};

}  // namespace

void AddRequiredKeys(const Ranking& ranking, SharedCounts& counts) {
  AddKeys(ranking.required.get(), /*adds_counts=*/false, counts);
  AddKeys(ranking.joined.get(), /*adds_counts=*/true, counts);
  AddKeys(ranking.carried.get(), /*adds_counts=*/true, counts);
  for (const std::string& key : ranking.required_keys) counts.Add(BytesOf(key), 0);
}

Ranked Rank(SharedCounts& counts, const Ranking& ranking) { return Ranker(counts, ranking).Run(); }

}  // namespace serrate

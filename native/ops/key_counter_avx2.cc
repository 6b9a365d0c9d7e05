#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "ops/homes.h"
#include "ops/key_counter.h"

#ifdef SERRATE_HAS_AVX2

namespace serrate {

/// Has three groups of words under way: one's lines are fetched, one is counted where its words are at home, and the
/// rest of one are searched for.
class StagedCounting {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the groups are written before they are read.
  explicit StagedCounting(KeyCounter& counter) : counter_(counter), lines_(counter.lines_) {}

  size_t Run(std::span<const uint64_t> words) {
    const InstructionSet instruction_set = counter_.instruction_set_;
    Group* fetched = groups_.data();
    Group* counted = fetched + 1;
    Group* searched = fetched + 2;
    size_t taken = 0;
    do {
      const size_t room = counter_.Room() - counted->words.size() - searched->missed_count;
      const auto count = static_cast<uint32_t>(std::min({kGroupWords, words.size() - taken, room}));
      fetched->words = words.subspan(taken, count);
      taken += count;
      FindHomes(instruction_set, fetched->words.data(), count, lines_.data(), lines_.size(), fetched->homes.data());
      CountAtHome(*counted, *fetched);
      Search(*searched);
      fetched = std::exchange(searched, std::exchange(counted, fetched));
    } while (!counted->words.empty() || searched->missed_count > 0);
    return taken;
  }

 private:
  using Line = KeyCounter::Line;
  static constexpr uint32_t kSlots = KeyCounter::kSlots;
  /// Counting these must take as long as a miss to memory.
  static constexpr size_t kGroupWords = 256;

  struct Group {
    std::span<const uint64_t> words;
    std::array<Line*, kGroupWords> homes;
    /// The places of the words that were not at home.
    std::array<uint32_t, kGroupWords> missed;
    size_t missed_count = 0;
  };

  /// The first slot that holds the word, or else kSlots. A load that took in the values would wait for their stores.
  SERRATE_AVX2 static size_t SlotOf(const Line& line, uint64_t word) {
    const __m256i wanted = _mm256_set1_epi64x(static_cast<int64_t>(word));
    const __m256i front = _mm256_cmpeq_epi64(_mm256_load_si256(reinterpret_cast<const __m256i*>(&line)), wanted);
    const uint64_t back = line.words.back() == word ? 0b110000 : 0b100000;
    return _tzcnt_u64(static_cast<uint32_t>(_mm256_movemask_pd(_mm256_castsi256_pd(front))) | back);
  }

  /// The word 0 finds a free slot, and a miss finds the last value. Neither means anything, so it needs no branch.
  SERRATE_AVX2 uint8_t CountIfHeld(Line& line, uint64_t word) {
    const size_t slot = SlotOf(line, word);
    if (++line.values[slot] == 0) [[unlikely]]
      Carry(line, slot);
    return slot;
  }

  SERRATE_AVX2 void CountAtHome(Group& group, const Group& next) {
    const uint64_t* words = group.words.data();
    const size_t count = group.words.size();
    const size_t both = std::min(count, next.words.size());
    alignas(32) std::array<uint8_t, kGroupWords> slots = {};
    size_t at = 0;
    for (; at + 8 <= both; at += 8) {
#pragma GCC unroll 8
      for (size_t own = at; own < at + 8; ++own) {
        __builtin_prefetch(next.homes[own], 1);
        slots[own] = CountIfHeld(*group.homes[own], words[own]);
      }
    }
    for (size_t rest = at; rest < next.words.size(); ++rest) __builtin_prefetch(next.homes[rest], 1);
    for (; at < count; ++at) slots[at] = CountIfHeld(*group.homes[at], words[at]);

    size_t listed = 0;
    for (size_t first = 0; first < count; first += 64) {
      for (uint64_t misses = MissesOf(&slots[first]) | MissesOf(&slots[first + 32]) << 32; misses != 0;
           misses &= misses - 1) {
        const size_t place = first + std::countr_zero(misses);
        group.missed[listed++] = static_cast<uint32_t>(place);
        __builtin_prefetch(group.homes[place] + (group.homes[place]->words.back() == 0 ? 0 : 1), 1);
      }
    }
    group.missed_count = listed;
  }

  /// A bit for each of 32 slots.
  SERRATE_AVX2 static uint64_t MissesOf(const uint8_t* slots) {
    const __m256i all = _mm256_load_si256(reinterpret_cast<const __m256i*>(slots));
    return static_cast<uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(all, _mm256_set1_epi8(kSlots))));
  }

  SERRATE_AVX2 void Search(const Group& group) {
    size_t added = 0;
    for (const uint32_t at : std::span(group.missed).first(group.missed_count)) {
      const uint64_t word = group.words[at];
      if (word == 0) continue;
      Line* const home = group.homes[at];
      Line* line = home;
      uint32_t slot = 0;
      while ((slot = std::min(SlotOf(*line, word), SlotOf(*line, 0))) == kSlots) {
        line = line + 1 == lines_.end() ? lines_.data() : line + 1;
      }
      const uint32_t is_new = line->words[slot] == 0 ? 1 : 0;
      added += is_new;
      line->words[slot] = word;
      const uint32_t own = line->values[slot] = (line->values[slot] & (is_new - 1)) + 1;
      if (own == 0) [[unlikely]]
        Carry(*line, slot);
      // A common key moves home, in place of a rarer one. Every line between is full, so that one is still found.
      const uint32_t other = own % kSlots;
      if (line != home && own / 2 > home->values[other]) {
        std::swap(line->words[slot], home->words[other]);
        std::swap(line->values[slot], home->values[other]);
      }
    }
    counter_.used_slots_ += added;
  }

  [[gnu::noinline]] void Carry(Line& line, size_t slot) {
    if (slot < kSlots && line.words[slot] != 0)
      counter_.AddToCount(line.words[slot], line.values[slot], int64_t{1} << 32);
  }

  KeyCounter& counter_;
  const PageArray<Line>& lines_;
  std::array<Group, 3> groups_;
};

size_t AddInStages(KeyCounter& counter, std::span<const uint64_t> words) { return StagedCounting(counter).Run(words); }

}  // namespace serrate

#endif

#include "ops/key_counter.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "ops/homes.h"
#include "ops/leaf_groups.h"

namespace serrate {
namespace {

/// Far enough ahead to cover a miss to memory.
constexpr size_t kPrefetchDistance = 32;
/// In a fuller table, many probes would run on into a second cache line.
constexpr size_t kMostTenthsFull = 7;

#ifdef SERRATE_HAS_AVX2
/// A bit for each of a line's four words that is this one.
SERRATE_AVX2 inline uint32_t SlotsHolding(const uint64_t* held, uint64_t word) {
  const __m256i four = _mm256_load_si256(reinterpret_cast<const __m256i*>(held));
  return _mm256_movemask_pd(
      _mm256_castsi256_pd(_mm256_cmpeq_epi64(four, _mm256_set1_epi64x(static_cast<int64_t>(word)))));
}
#endif

}  // namespace

KeyCounter::Slot KeyCounter::Find(uint64_t word, Bytes key) const {
  for (size_t at = HomeOf(word);; at = (at + 1) & (lines_.size() - 1)) {
    Line& line = lines_[at];
    for (uint32_t slot = 0; slot < kSlots; ++slot) {
      const uint64_t held = line.words[slot];
      if (held == 0 || (held == word && (!IsLongWord(word) || records_[line.values[slot]].key() == key))) {
        return {&line, slot};
      }
    }
  }
}

int64_t KeyCounter::CountOf(Bytes key) const {
  const uint64_t word = WordOf(key);
  if (word == 0) return empty_key_count_.value_or(0);
  const auto [line, slot] = Find(word, key);
  if (line->words[slot] == 0) return 0;
  return IsLongWord(word) ? records_[line->values[slot]].payload : line->values[slot];
}

void KeyCounter::Add(uint64_t word, Bytes key, int64_t count) {
  if (word == 0) {
    empty_key_count_ = empty_key_count_.value_or(0) + count;
    return;
  }
  Reserve(1);
  const auto [line, slot] = Find(word, key);
  if (line->words[slot] == 0) {
    line->values[slot] = IsLongWord(word) ? static_cast<int64_t>(records_.Append(key, 0)) : 0;
    line->words[slot] = word;
    ++used_slots_;
  }
  (IsLongWord(word) ? records_[line->values[slot]].payload : line->values[slot]) += count;
}

size_t KeyCounter::LinesFor(size_t more_keys) const {
  size_t lines = lines_.size();
  while ((used_slots_ + more_keys) * 10 > lines * kSlots * kMostTenthsFull) lines *= 2;
  return lines;
}

uint64_t KeyCounter::BytesFor(size_t keys) const {
  return LinesFor(keys) * sizeof(Line) + 2 * std::bit_floor(records_.units().size()) * sizeof(uint64_t);
}

void KeyCounter::Clear() {
  std::fill(lines_.begin(), lines_.end(), Line{});
  used_slots_ = 0;
  empty_key_count_.reset();
  records_ = {};
}

// Lines are chosen by a hash's high bits, so growing reads and writes both tables from front to back.
void KeyCounter::Reserve(size_t keys) {
  const size_t lines = LinesFor(keys);
  if (lines == lines_.size()) return;
  const PageArray<Line> old = std::exchange(lines_, PageArray<Line>(lines));
  // Reading back a line that was just written would wait for the store.
  std::vector<uint8_t> filled(lines);
  ForEachSlot(old, 1, [to = lines_.data(), filled = filled.data(), lines](uint64_t word, int64_t value) {
    size_t at = HomeAmong(word, lines);
    while (filled[at] == kSlots) at = (at + 1) & (lines - 1);
    const uint32_t slot = filled[at]++;
    to[at].words[slot] = word;
    to[at].values[slot] = value;
  });
}

#ifdef SERRATE_HAS_AVX2
// Most words are at home already, and are counted with no branch. The word 0 finds a free slot, whose value means
// nothing. The rest are listed, and then searched for one by one.
SERRATE_AVX2 void KeyCounter::AddWithAvx2(std::span<const uint64_t> words) {
  constexpr size_t kAhead = 192;
  const size_t count = words.size();
  std::array<Line*, kGroupLeaves + kAhead> homes;
  std::array<uint32_t, kGroupLeaves> rest;
  FindHomes(instruction_set_, words.data(), static_cast<uint32_t>(count), lines_.data(), lines_.size(), homes.data());
  std::fill_n(&homes[count], kAhead, lines_.data());
  for (size_t at = 0; at < kAhead; ++at) __builtin_prefetch(homes[at], 1);
  size_t listed = 0;
#pragma GCC unroll 4
  for (size_t at = 0; at < count; ++at) {
    __builtin_prefetch(homes[at + kAhead], 1);
    const uint32_t hits = SlotsHolding(homes[at]->words.data(), words[at]);
    const size_t is_hit = hits != 0 ? 1 : 0;
    homes[at]->values[_tzcnt_u32(hits) % kSlots] += static_cast<int64_t>(is_hit);
    rest[listed] = static_cast<uint32_t>(at);
    listed += 1 - is_hit;
  }
  // Those whose line is full wait for the next to be fetched, and so go last.
  size_t far = 0;
  size_t near = 0;
  std::array<uint32_t, kGroupLeaves> later;
  for (const uint32_t at : std::span(rest).first(listed)) {
    const size_t is_full = homes[at]->words[kSlots - 1] != 0 ? 1 : 0;
    __builtin_prefetch(homes[at] + is_full, 1);
    rest[near] = later[far] = at;
    near += 1 - is_full;
    far += is_full;
  }
  std::copy_n(later.begin(), far, rest.begin() + static_cast<ptrdiff_t>(near));
  for (const uint32_t at : std::span(rest).first(listed)) {
    const uint64_t word = words[at];
    if (word == 0) continue;
    Line* const home = homes[at];
    Line* line = home;
    uint32_t slots = 0;
    while ((slots = SlotsHolding(line->words.data(), word) | SlotsHolding(line->words.data(), 0)) == 0) {
      line = line + 1 == lines_.end() ? lines_.data() : line + 1;
    }
    const uint32_t slot = _tzcnt_u32(slots);
    const uint64_t is_new = line->words[slot] == 0 ? 1 : 0;
    used_slots_ += is_new;
    line->words[slot] = word;
    const int64_t own = line->values[slot] = (line->values[slot] & static_cast<int64_t>(is_new - 1)) + 1;
    // A common key moves home, in place of a rarer one. Every line between is full, so that one is still found.
    const uint32_t other = own % kSlots;
    if (line != home && own > 2 * home->values[other]) {
      std::swap(line->words[slot], home->words[other]);
      std::swap(line->values[slot], home->values[other]);
    }
  }
}
#endif

void KeyCounter::AddExactWords(std::span<const uint64_t> words) {
  Reserve(words.size());
#ifdef SERRATE_HAS_AVX2
  if (instruction_set_ >= InstructionSet::kAvx2 && lines_.size() <= UINT32_MAX) return AddWithAvx2(words);
#endif
  for (size_t at = 0; at < words.size(); ++at) {
    if (at + kPrefetchDistance < words.size()) Prefetch(words[at + kPrefetchDistance]);
    if (words[at] != 0) Add(words[at], {}, 1);
  }
}

}  // namespace serrate

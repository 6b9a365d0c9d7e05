#include "ops/key_counter.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "core/error.h"
#include "ops/leaf_groups.h"

namespace serrate {
namespace {

/// Far enough ahead to cover a miss to memory.
constexpr size_t kPrefetchDistance = 32;
/// In a fuller table, many probes would run on into a second cache line.
constexpr size_t kMostTenthsFull = 7;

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
  return IsLongWord(word) ? records_[line->values[slot]].payload : WholeCount(word, line->values[slot]);
}

void KeyCounter::Add(uint64_t word, Bytes key, int64_t count) {
  if (word == 0) {
    empty_key_count_ = empty_key_count_.value_or(0) + count;
    return;
  }
  Reserve(1);
  const auto [line, slot] = Find(word, key);
  if (line->words[slot] == 0) {
    if (IsLongWord(word) && records_.units().size() > UINT32_MAX) {
      throw Error(
          ErrorCode::kLimit,
          R"(a column has over 32 GiB of distinct long keys. Use "hash" ids, or in a fit a lower "memoryLimit".)");
    }
    line->values[slot] = IsLongWord(word) ? static_cast<uint32_t>(records_.Append(key, 0)) : 0;
    line->words[slot] = word;
    ++used_slots_;
  }
  IsLongWord(word) ? void(records_[line->values[slot]].payload += count) : AddToCount(word, line->values[slot], count);
}

void KeyCounter::AddToCount(uint64_t word, uint32_t& low_half, int64_t count) {
  const uint64_t sum = low_half + static_cast<uint64_t>(count);
  low_half = static_cast<uint32_t>(sum);
  if (sum != low_half) high_halves_[word] += sum - low_half;
}

size_t KeyCounter::Room() const { return lines_.size() * kSlots * kMostTenthsFull / 10 - used_slots_; }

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
  high_halves_.clear();
  records_ = {};
}

// Lines are chosen by a hash's high bits, so growing reads and writes both tables from front to back.
void KeyCounter::Reserve(size_t keys) {
  const size_t lines = LinesFor(keys);
  if (lines == lines_.size()) return;
  const PageArray<Line> old = std::exchange(lines_, PageArray<Line>(lines));
  // Reading back a line that was just written would wait for the store.
  std::vector<uint8_t> filled(lines);
  ForEachSlot(old, 1, [to = lines_.data(), filled = filled.data(), lines](uint64_t word, uint32_t value) {
    size_t at = HomeAmong(word, lines);
    while (filled[at] == kSlots) at = (at + 1) & (lines - 1);
    const uint32_t slot = filled[at]++;
    to[at].words[slot] = word;
    to[at].values[slot] = value;
  });
}

size_t KeyCounter::AddExactWords(std::span<const uint64_t> words) {
  const size_t count = std::min<size_t>(words.size(), kGroupLeaves);
  Reserve(count);
#ifdef SERRATE_HAS_AVX2
  if (instruction_set_ >= InstructionSet::kAvx2 && lines_.size() <= UINT32_MAX) return AddInStages(*this, words);
#endif
  for (size_t at = 0; at < count; ++at) {
    if (at + kPrefetchDistance < count) Prefetch(words[at + kPrefetchDistance]);
    if (words[at] != 0) Add(words[at], {}, 1);
  }
  return count;
}

}  // namespace serrate

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "core/instruction_set.h"
#include "core/page_array.h"
#include "ops/key_records.h"

namespace serrate {

/// It lasts until its counter changes.
struct CountedKey {
  int64_t count;
  uint64_t word;
  /// Null for an exact word.
  const KeyRecord* record;

  Bytes Key(KeyBuffer& buffer) const { return record != nullptr ? record->key() : KeyOfWord(word, buffer); }
  /// Empty for an exact word.
  Bytes LongKey() const { return record != nullptr ? record->key() : Bytes{}; }
};

/// Exact 64-bit counts of keys. One thread at a time.
class KeyCounter {
 public:
  explicit KeyCounter(InstructionSet instruction_set) : instruction_set_(instruction_set) {}

  /// Counts a prefix of the words, and returns its length. It grows for at most kGroupLeaves new keys, and may go on
  /// while there is room. Each word is exact, or 0, which is passed over.
  [[nodiscard]] size_t AddExactWords(std::span<const uint64_t> words);
  void Add(Bytes key, int64_t count) { Add(WordOf(key), key, count); }
  void Add(uint64_t word, Bytes key, int64_t count);
  void Prefetch(uint64_t word) const { __builtin_prefetch(&lines_[HomeOf(word)], 1); }
  int64_t CountOf(Bytes key) const;

  /// Distinct keys.
  size_t size() const { return used_slots_ + (empty_key_count_ ? 1 : 0); }

  /// Makes room for that many more keys.
  void Reserve(size_t keys);
  /// What it may take once it has done so. It changes seldom.
  uint64_t BytesFor(size_t keys) const;
  /// Keeps the table's size.
  void Clear();

  /// Calls `visit` with each CountedKey, in the order of their hashes.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    ForEachBy(1, visit);
  }

  /// The same in an order that another counter can take as it grows: by their hashes, they would all collide.
  template <class Visit>
  void ForEachScattered(const Visit& visit) const {
    // An odd stride near the golden section.
    ForEachBy((lines_.size() * kMixLow >> 32) | 1, visit);
  }

 private:
  static constexpr uint32_t kSlots = 5;
  /// One page. The count is always a power of two.
  static constexpr size_t kFirstLines = 64;

  /// One cache line. Slots fill from the front, and a free one holds the word 0 and any value.
  struct alignas(64) Line {
    std::array<uint64_t, kSlots> words;
    /// The low half of an exact word's count, or where a long key's record is. The extra last value means nothing.
    std::array<uint32_t, kSlots + 1> values;
  };

  struct Slot {
    Line* line;
    uint32_t index;
  };

  size_t HomeOf(uint64_t word) const { return HomeAmong(word, lines_.size()); }
  /// The key's slot, or the free one where it belongs.
  Slot Find(uint64_t word, Bytes key) const;
  size_t LinesFor(size_t more_keys) const;
  /// How many more keys fit in the table as it is.
  size_t Room() const;
  void AddToCount(uint64_t word, uint32_t& low_half, int64_t count);

  int64_t WholeCount(uint64_t word, uint32_t low_half) const {
    const auto high = high_halves_.empty() ? high_halves_.end() : high_halves_.find(word);
    return static_cast<int64_t>(high == high_halves_.end() ? low_half : high->second + low_half);
  }

  template <class Visit>
  void ForEachBy(size_t stride, const Visit& visit) const {
    if (empty_key_count_) visit(CountedKey{*empty_key_count_, 0, nullptr});
    ForEachSlot(lines_, stride, [&](uint64_t word, uint32_t value) {
      const KeyRecord* record = IsLongWord(word) ? &records_[value] : nullptr;
      visit(CountedKey{record != nullptr ? record->payload : WholeCount(word, value), word, record});
    });
  }

  /// Lists the used slots of some lines before it visits them, as a branch on each slot would be mispredicted.
  template <class Visit>
  static void ForEachSlot(const PageArray<Line>& lines, size_t stride, const Visit& visit) {
    std::array<std::pair<uint64_t, uint32_t>, kFirstLines * kSlots> used;
    for (size_t first = 0; first < lines.size(); first += kFirstLines) {
      size_t count = 0;
      for (size_t step = first; step < first + kFirstLines; ++step) {
        const Line& line = lines[step * stride & (lines.size() - 1)];
        __builtin_prefetch(&lines[(step + kFirstLines) * stride & (lines.size() - 1)]);
        for (uint32_t slot = 0; slot < kSlots; ++slot) {
          used[count] = {line.words[slot], line.values[slot]};
          count += line.words[slot] == 0 ? 0 : 1;
        }
      }
      for (const auto& [word, value] : std::span(used).first(count)) visit(word, value);
    }
  }

  friend class StagedCounting;

  InstructionSet instruction_set_;
  PageArray<Line> lines_{kFirstLines};
  size_t used_slots_ = 0;
  std::optional<int64_t> empty_key_count_;
  /// For the few exact words whose counts have reached 2^32, all but the low half.
  std::unordered_map<uint64_t, uint64_t> high_halves_;
  KeyRecords records_;
};

#ifdef SERRATE_HAS_AVX2
/// The tuned twin of AddExactWords, once that has made room.
size_t AddInStages(KeyCounter& counter, std::span<const uint64_t> words);
#endif

}  // namespace serrate

#include "table/text_codes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "ops/leaf_groups.h"
#include "table/array.h"

namespace serrate {

std::unique_ptr<TextCodes> DictionaryEncodeText(const Leaves& leaves, InstructionSet instruction_set) {
  constexpr uint32_t kMostEntries = UINT16_MAX;
  if (leaves.type != LeafType::kText) return nullptr;
  auto coded = std::make_unique<TextCodes>();
  coded->codes = PageArray<uint16_t>(leaves.count);
  // Each slot has 0, or else 1 more than a code.
  std::vector<uint16_t> slots(std::bit_ceil(4 * std::min(leaves.count, kMostEntries)));
  std::vector<uint64_t> entry_words;
  std::vector<Bytes> entries;
  std::array<uint64_t, kGroupLeaves> words = {};
  for (uint32_t first = 0; first < leaves.count; first += kGroupLeaves) {
    const uint32_t count = std::min(kGroupLeaves, leaves.count - first);
    LoadWords(instruction_set, {leaves, first, count}, {}, words.data());
    for (uint32_t at = 0; at < count; ++at) {
      const auto is_entry = [&](size_t code) {
        return entry_words[code] == words[at] && (!IsLongWord(words[at]) || entries[code] == leaves.TextAt(first + at));
      };
      size_t slot = HomeAmong(words[at], slots.size());
      while (slots[slot] != 0 && !is_entry(slots[slot] - 1)) slot = (slot + 1) & (slots.size() - 1);
      if (slots[slot] == 0) {
        if (entries.size() == kMostEntries) return nullptr;
        entries.push_back(leaves.TextAt(first + at));
        entry_words.push_back(words[at]);
        slots[slot] = entries.size();
      }
      coded->codes[first + at] = slots[slot] - 1;
    }
  }
  const auto array = std::make_shared<Array>(
      TextArray("z", entries.size(), [&](uint32_t code, KeyBuffer& /*buffer*/) { return entries[code]; }));
  coded->dictionary.entries = array->View(leaves.decimal).leaves;
  coded->owner = array;
  return coded;
}

}  // namespace serrate

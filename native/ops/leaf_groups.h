#pragma once

#include <array>
#include <cstdint>

#include "core/instruction_set.h"
#include "ops/key_word.h"

namespace serrate {

/// Tuned code works on this many leaves at a time, so that its working arrays stay in the L1 cache.
constexpr uint32_t kGroupLeaves = 1024;

/// The leaves [first, first + count), with count at most kGroupLeaves.
struct LeafGroup {
  const Leaves& leaves;
  uint32_t first;
  uint32_t count;
};

/// Whether each text starts where the one before it ends.
inline bool IsPackedText(const Leaves& leaves) {
  return leaves.type == LeafType::kText && leaves.indices == nullptr && leaves.begins != nullptr &&
         leaves.ends == leaves.begins + 1;
}

/// The word of a leaf that is no valid key. It is neither exact nor long.
constexpr uint64_t kBadWord = 0x200;

/// Writes each leaf's word, before filling: 0 for a missing one. Returns whether any is long or bad.
bool LoadWords(InstructionSet instruction_set, const LeafGroup& group, const KeyRule& rule, uint64_t* words);

/// Writes each leaf's number: NaN for a missing one. Returns false if any is no number.
bool LoadNumbers(InstructionSet instruction_set, const LeafGroup& group, double* numbers);

}  // namespace serrate

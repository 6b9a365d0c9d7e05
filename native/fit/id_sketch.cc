#include "fit/id_sketch.h"

#include <algorithm>
#include <array>
#include <vector>

#include "fit/leaf_counter.h"
#include "ops/leaf_groups.h"
#include "ops/operators.h"

namespace serrate {
namespace {

/// Hashed ids are taken modulo this, which is the most whole numbers from 0 that a sketch keeps apart.
constexpr uint32_t kHashGroups = 128;

/// Sketches the number that `number_of` makes of each leaf and its id, unless that is NaN.
template <class Id, class NumberOf>
void AddIds(const Leaves& leaves, InstructionSet instruction_set, Tally& tally, const NumberOf& number_of) {
  const Id* ids = leaves.As<Id>();
  std::array<double, kGroupLeaves> numbers;
  for (uint32_t first = 0; first < leaves.count; first += kGroupLeaves) {
    const size_t count = std::min(kGroupLeaves, leaves.count - first);
    for (size_t at = 0; at < count; ++at) {
      const Id id = ids[first + at];
      numbers[at] = id == kNoId ? kNan : number_of(static_cast<uint32_t>(first + at), id);
    }
    const std::lock_guard lock(tally.mutex);
    tally.sketch->AddGroup(instruction_set, {numbers.data(), count});
  }
}

/// The id of unknown keys may be a known key's too.
bool IsUnknown(const LookupOp& op, const Leaves& keys, uint32_t leaf, int64_t id, const Tally& tally) {
  if (static_cast<uint64_t>(id - op.lookup.first_unknown_id) >= op.lookup.unknown_ids) return false;
  if (!tally.shares_unknown_id) return true;
  KeyBuffer buffer;
  Bytes key;
  op.keys.ReadFilled(keys, leaf, buffer, key);
  return op.lookup.vocabulary.Find(WordOf(key), key) == kAbsent;
}

}  // namespace

void SketchIds(const Operator& op, const Leaves& keys, const Leaves& ids, InstructionSet instruction_set,
               LeafCounter& counter, Tally& tally) {
  const auto add = [&](const auto& number_of) {
    ids.type == LeafType::kInt64 ? AddIds<int64_t>(ids, instruction_set, tally, number_of)
                                 : AddIds<int32_t>(ids, instruction_set, tally, number_of);
  };
  std::vector<uint32_t> unknown;
  const auto set_aside = [&](uint32_t leaf) {
    unknown.push_back(leaf);
    return kNan;
  };
  KeyRule rule;
  if (const auto* lookup = std::get_if<LookupOp>(&op)) {
    rule = lookup->keys;
    add([&](uint32_t leaf, int64_t id) {
      return IsUnknown(*lookup, keys, leaf, id, tally) ? set_aside(leaf) : static_cast<double>(id - tally.first_id);
    });
  } else if (const auto* identity = std::get_if<IdentityOp>(&op)) {
    rule = identity->keys;
    add([&, known = tally.known_ids](uint32_t leaf, int64_t id) {
      return static_cast<uint64_t>(id) >= known ? set_aside(leaf) : static_cast<double>(id);
    });
  } else {
    add([](uint32_t /*leaf*/, auto id) { return static_cast<double>(static_cast<int32_t>(id & (kHashGroups - 1))); });
  }
  const uint32_t fills = tally.unknown_counts ? counter.CountSome(keys, unknown, rule, *tally.unknown_counts) : 0;
  const std::lock_guard lock(tally.mutex);
  tally.unknown += unknown.size();
  tally.unknown_fills += fills;
}

Sketch SketchVocabulary(const Vocabulary& vocabulary, int64_t first_id) {
  Sketch sketch;
  for (size_t position = 0; position < vocabulary.size(); ++position) {
    const int64_t count = vocabulary.CountAt(position);
    if (count > 0) sketch.Add(static_cast<double>(vocabulary.IdAt(position) - first_id), count);
  }
  return sketch;
}

}  // namespace serrate

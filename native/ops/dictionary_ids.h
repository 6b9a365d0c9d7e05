#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <tuple>
#include <vector>

#include "core/executor.h"
#include "formats/arrow/arrow_array.h"
#include "ops/id_output.h"

namespace serrate {

/// Leaves to ids, given the id of each entry of their dictionary and then that of a null. Returns whether any is kNoId.
template <class Id>
bool CopyEntryIds(const Leaves& leaves, const Id* __restrict entry_ids, Id* __restrict ids) {
  const auto [indices, count, null_entry] = std::tuple(leaves.indices, leaves.count, leaves.entry_count);
  Id all_bits = 0;
  for (size_t leaf = 0; leaf < count; ++leaf) {
    ids[leaf] = entry_ids[std::min(indices[leaf], null_entry)];
    all_bits |= ids[leaf];
  }
  return all_bits < 0;
}

/// Remembers, for each node, the ids of the entries of the last dictionary that one CPU executor met.
/// A GPU looks every leaf up, as each of its many streams would keep its own ids in the trainer's memory.
class DictionaryIds {
 public:
  /// Call it before each chunk.
  void UseProgram(uint64_t serial) { program_serial_ = serial; }

  /// Runs an id kernel. Over a shared dictionary it runs once an entry, and leaves only copy their entry's id.
  template <Executor E, class Kernel>
  void Defer(E& executor, const Kernel& kernel) {
    if (!kernel.leaves.repays_dictionary) return executor.Defer(kernel.leaves.count, kernel);
    kernel.output.is_int64 ? Copy<int64_t>(executor, kernel) : Copy<int32_t>(executor, kernel);
  }

 private:
  template <class Id, Executor E, class Kernel>
  void Copy(E& executor, const Kernel& kernel) {
    const Leaves& leaves = kernel.leaves;
    const uint32_t node = kernel.output.faults.node;
    if (known_.size() <= node) known_.resize(node + 1);
    Known& known = known_[node];
    if (known.program_serial != program_serial_ || known.dictionary_id != leaves.dictionary->id) {
      known = Known{.arena = std::make_unique<Arena>(executor.scratch().memory())};
      Id* const entry_ids = known.arena->Allocate<Id>(size_t{leaves.entry_count} + 1);
      // An entry that no row uses may be bad, so its faults go nowhere.
      uint8_t* ignored = Scratch<uint8_t>(executor, leaves.entry_count + 1);
      Kernel entries = kernel;
      entries.leaves.indices = nullptr;
      entries.leaves.count = leaves.entry_count;
      entries.output = {entry_ids, kernel.output.is_int64, ignored, {.bad_rows = ignored, .any = ignored}};
      executor.ForEach(leaves.entry_count, entries);
      entries.leaves.indices = &kNoIndex;
      entries.output.ids = entry_ids + leaves.entry_count;
      entries(0);
      known.ids = entry_ids;
      known.program_serial = program_serial_;
      known.dictionary_id = leaves.dictionary->id;
    }
    auto* const ids = static_cast<Id*>(kernel.output.ids);
    if (!CopyEntryIds(leaves, static_cast<const Id*>(known.ids), ids)) return;
    // The kernel settles what is missing or bad.
    for (uint32_t leaf = 0; leaf < leaves.count; ++leaf) {
      if (ids[leaf] == kNoId) kernel(leaf);
    }
  }

  struct Known {
    uint64_t program_serial = 0;
    uint64_t dictionary_id = 0;
    std::unique_ptr<Arena> arena;
    void* ids = nullptr;
  };

  uint64_t program_serial_ = 0;
  std::vector<Known> known_;
};

}  // namespace serrate

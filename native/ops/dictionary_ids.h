#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/executor.h"
#include "formats/arrow/arrow_array.h"
#include "ops/id_output.h"

namespace serrate {

/// Leaves to ids, given the id of each entry of their dictionary. Where that is kNoId, `whole` settles the leaf.
template <class Kernel>
struct DictionaryKernel {
  const void* entry_ids;
  Kernel whole;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const uint32_t entry = whole.leaves.indices[leaf];
    int64_t id = kNoId;
    if (entry != kNoIndex) {
      id = whole.output.is_int64 ? static_cast<const int64_t*>(entry_ids)[entry]
                                 : static_cast<const int32_t*>(entry_ids)[entry];
    }
    if (id == kNoId) {
      whole(leaf);
    } else {
      whole.output.Put(leaf, id);
    }
  }
};

/// Remembers, for each node, the ids of the entries of the last dictionary that one CPU executor met.
/// A GPU looks every leaf up, as each of its many streams would keep its own ids in the trainer's memory.
class DictionaryIds {
 public:
  /// Call it before each chunk.
  void UseProgram(uint64_t serial) { program_serial_ = serial; }

  /// Runs an id kernel. Over a shared dictionary it runs once an entry, and leaves only copy their entry's id.
  template <Executor E, class Kernel>
  void Defer(E& executor, const Kernel& kernel) {
    const Leaves& leaves = kernel.leaves;
    if (!leaves.repays_dictionary) return executor.Defer(leaves.count, kernel);
    const uint32_t node = kernel.output.faults.node;
    if (known_.size() <= node) known_.resize(node + 1);
    Known& known = known_[node];
    if (known.program_serial != program_serial_ || known.dictionary_id != leaves.dictionary->id) {
      known = Known{.arena = std::make_unique<Arena>(executor.scratch().memory())};
      known.ids = known.arena->Allocate<uint8_t>(size_t{leaves.entry_count} * (kernel.output.is_int64 ? 8 : 4));
      // An entry that no row uses may be bad, so its faults go nowhere.
      uint8_t* ignored = Scratch<uint8_t>(executor, leaves.entry_count + 1);
      Kernel entries = kernel;
      entries.leaves.indices = nullptr;
      entries.leaves.count = leaves.entry_count;
      entries.output = {known.ids, kernel.output.is_int64, ignored, {.bad_rows = ignored, .any = ignored}};
      executor.ForEach(leaves.entry_count, entries);
      known.program_serial = program_serial_;
      known.dictionary_id = leaves.dictionary->id;
    }
    executor.Defer(leaves.count, DictionaryKernel<Kernel>{known.ids, kernel});
  }

 private:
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

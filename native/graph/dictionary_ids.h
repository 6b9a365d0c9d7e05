#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/executor.h"
#include "formats/arrow/arrow_array.h"
#include "ops/ids.h"

namespace serrate {

/// Remembers, for each output, the ids of the entries of the last dictionary that one CPU executor met.
/// A GPU looks every leaf up, as each of its many streams would keep its own ids in the trainer's memory.
class DictionaryIds {
 public:
  /// Runs an id kernel. Over a shared dictionary it runs once an entry, and leaves only copy their entry's id.
  template <Executor E, class Kernel>
  void Defer(E& executor, uint64_t program_serial, const Kernel& kernel) {
    const Leaves& leaves = kernel.leaves;
    if (!leaves.repays_dictionary) return executor.Defer(leaves.count, kernel);
    const uint32_t output = kernel.output.faults.output;
    if (known_.size() <= output) known_.resize(output + 1);
    Known& known = known_[output];
    if (known.program_serial != program_serial || known.dictionary_id != leaves.dictionary->id) {
      known = Known{.arena = std::make_unique<Arena>(executor.scratch().memory())};
      known.ids = known.arena->Allocate<uint8_t>(size_t{leaves.entry_count} * (kernel.output.is_int64 ? 8 : 4));
      // An entry that no row uses may be bad, so its faults go nowhere.
      uint8_t* ignored = Scratch<uint8_t>(executor, leaves.entry_count + 1);
      Kernel entries = kernel;
      entries.leaves.indices = nullptr;
      entries.leaves.count = leaves.entry_count;
      entries.output = {known.ids, kernel.output.is_int64, ignored, {.bad_rows = ignored, .any = ignored}};
      executor.ForEach(leaves.entry_count, entries);
      known.program_serial = program_serial;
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

  std::vector<Known> known_;
};

}  // namespace serrate

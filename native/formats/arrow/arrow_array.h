#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/arena.h"
#include "core/column.h"

namespace serrate {

/// The Arrow C data interface's schema and array in one, but with the size of each buffer, without which foreign
/// offsets cannot be checked. It borrows the buffers.
struct ArrowArray {
  /// As in the C data interface: "i", "u", "+l", "+w:3". A map's two children are its keys and its values.
  std::string format;
  uint32_t length = 0;
  /// Applies to bitmaps alone. Other buffers start at the first item.
  uint32_t first_bit = 0;
  /// Empty where nothing is null.
  std::span<const uint8_t> validity;
  std::vector<std::span<const uint8_t>> buffers;
  std::vector<ArrowArray> children;
  std::shared_ptr<ArrowDictionary> dictionary;
  /// Whether the dictionary has been used for at least as many items as it has entries.
  bool repays_dictionary = false;
  /// For a column of a batch: it has one item, which all the rows share.
  bool is_shared = false;
};

/// Entries that many arrays share. They are checked once, by the first block that needs them.
struct ArrowDictionary {
  /// The first part and its deltas.
  std::vector<ArrowArray> parts;
  /// Unique in the process.
  uint64_t id = 0;
  /// How many consecutive items have used it. Only the thread that describes batches touches it.
  uint64_t uses = 0;
  /// The size of its largest entry, once a kept column has needed it.
  std::atomic<double> largest_entry_bytes = -1;

  std::mutex mutex;
  std::unique_ptr<Arena> arena;
  Leaves entries;

  /// The entries on the GPU. They are sent under the mutex, and never change once the flag is set.
  std::atomic<bool> is_on_device = false;
  std::unique_ptr<Arena> device_arena;
  Leaves device_entries;
};

struct ArrowBatch {
  /// The rows before `begin` are passed over.
  uint32_t begin = 0;
  uint32_t rows = 0;
  /// One for each input of the plan.
  std::vector<ArrowArray> columns;
  /// For text that was read from a file.
  DecimalMark decimal = DecimalMark::kPointAssumed;
  /// Keeps the buffers alive.
  std::shared_ptr<const void> lease;
  /// How many of the last columns are kept. They may be of any type, and are imported as packed rows.
  uint32_t kept_columns = 0;

  bool IsKept(size_t column) const { return column + kept_columns >= columns.size(); }
};

}  // namespace serrate

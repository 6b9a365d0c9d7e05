#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/chunk.h"
#include "ops/faults.h"

namespace serrate {

/// For the CPU. A GPU encodes the rows that the chunk wants.
struct EncodeOptions {
  /// Encodes only these rows of the chunk.
  std::optional<std::span<const uint32_t>> rows;
  /// A dense feature that no other node reads then gives its numbers unscaled, as float64.
  bool is_for_fit = false;
  /// Receives the first fault.
  Fault* first_fault = nullptr;
  /// Called with the bad rows and all the graph's values, while the text that they and `first_fault` borrow is there.
  std::function<void(const std::vector<uint32_t>& bad_rows, const std::vector<Column>& values)> inspect;
};

/// The wanted rows of a chunk, encoded. Bad rows keep their place among them, with harmless values.
struct EncodedRows {
  std::shared_ptr<const EncodedChunk> chunk;
  uint32_t rows = 0;
  /// Where they start, as a GPU encodes several chunks into one.
  uint32_t first_row = 0;
  /// Ascending, and counted from `first_row`.
  std::vector<uint32_t> bad_rows;
  /// For the first of the bad rows, once the engine has described them.
  std::vector<Error> errors;
  /// The lines of broken rows, after the first of each.
  uint64_t further_bad_lines = 0;

  /// Their share of the chunk's memory.
  size_t SizeBytes() const { return chunk ? chunk->arena.size_bytes() * rows / chunk->rows : 0; }
  Slice SliceOf(uint32_t begin, uint32_t end) const { return {chunk, first_row + begin, first_row + end}; }
};

/// Waits for chunks that a GPU was given, and returns the rows of each. Destroying it waits too.
using PendingRows = std::function<std::vector<EncodedRows>()>;

}  // namespace serrate

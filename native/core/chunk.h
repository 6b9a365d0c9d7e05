#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/arena.h"
#include "core/column.h"
#include "core/error.h"

namespace serrate {

/// A row that is bad before it is encoded.
struct BrokenRow {
  enum Cause : uint8_t {
    kNone,
    kWhereFault,
    // Of delimited text.
    kCellCount,
    kTextAfterQuote,
    kNotUtf8,
    kBackslash,
    kSwallowedRows,
    // Of a whole line of JSON.
    kNoObject,
    kUnfinished,
    kSyntax,
    kBadString,
    kTextAfterObject,
    kLineNotUtf8,
    kTooDeep,
    // Of one value in it.
    kAmbiguousKey,
    kPathNeedsList,
    kPathNeedsObject,
    kOneListLevel,
    kTwoListLevels,
    kThreeListLevels,
    kObject,
    kObjectInList,
    kMixedForms,
    /// Skipping is no cure, as which of the rows are left out would depend on where blocks are cut.
    kUndecidedForms,
  };

  uint32_t row = 0;
  Cause cause = kNone;
  /// The cell at fault, or for kCellCount how many were found. For JSON it is the reader's input, or kNoIndex.
  uint32_t cell = 0;
  /// For bad JSON, the byte of the line instead.
  uint32_t expected_cells = 0;
  /// Those that are not blank.
  uint32_t lines = 1;

  /// The row's other values are then intact.
  bool IsOfOneValue() const { return cause >= kAmbiguousKey; }
};

struct ArrowBatch;
struct Dialect;

/// Whole rows of text whose cells have not been found.
struct RawText {
  std::span<uint8_t> bytes;
  const Dialect* dialect;
  /// For the cells, if the CPU finds them.
  Arena* arena;
};

/// Some rows of a source, with one column for each input of the plan.
struct Chunk {
  uint32_t rows = 0;
  std::vector<Column> columns;
  /// Where set there are no columns yet, and each line is taken for a row. A reader leaves it set only for a GPU, on
  /// page-locked text that has no quote, ends with a line feed and has at least a byte for each cell.
  std::optional<RawText> raw;
  /// Where set, only these rows are encoded. Ascending.
  std::optional<std::vector<uint32_t>> wanted_rows;
  /// Ascending. What the reader could not make out is empty.
  std::vector<BrokenRow> broken_rows;
  /// Why the split cannot be read beyond these rows.
  std::optional<Error> failure;

  /// Text only: the lines and bytes covered, and where each row starts. With no `row_lines`, a row is a line.
  uint64_t lines = 0;
  uint64_t text_bytes = 0;
  std::vector<uint32_t> row_lines;
  std::span<const uint32_t> row_starts;
  /// Bytes of the source that were used up, for progress.
  uint64_t source_bytes = 0;
  /// Its share of the most that its reader reads at once.
  double fullness = 1;
  /// For Arrow data: the record batch, which keeps its lent buffers alive.
  std::shared_ptr<const ArrowBatch> batch;
  /// How many rows `where` left out, and why it failed on a broken one.
  uint32_t filtered_rows = 0;
  std::function<Error(uint32_t row)> describe_where_fault;

  uint32_t CountWanted() const { return wanted_rows ? static_cast<uint32_t>(wanted_rows->size()) : rows; }
  uint64_t LineOf(uint32_t row) const { return row_lines.empty() ? row : row_lines[row]; }
};

/// Rows with one plain column for each output of the plan, in a backend's memory. It never changes once made.
struct EncodedChunk {
  explicit EncodedChunk(std::shared_ptr<Memory> memory) : arena(std::move(memory)) {}

  uint32_t rows = 0;
  std::vector<Column> columns;
  Arena arena;
};

/// The rows [begin, end) of an encoded chunk.
struct Slice {
  std::shared_ptr<const EncodedChunk> chunk;
  uint32_t begin = 0;
  uint32_t end = 0;
};

/// Lengthens the last slice where the new one follows on from it.
inline void Append(std::vector<Slice>& slices, Slice slice) {
  if (!slices.empty() && slices.back().chunk == slice.chunk && slices.back().end == slice.begin) {
    slices.back().end = slice.end;
  } else {
    slices.push_back(std::move(slice));
  }
}

}  // namespace serrate

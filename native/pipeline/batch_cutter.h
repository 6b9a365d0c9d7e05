#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "core/chunk.h"
#include "pipeline/engine.h"

namespace serrate {

/// How many rows each batch takes.
struct Schedule {
  uint64_t batch_rows = UINT64_MAX;
  /// After this many batches come those of `last_rows`, even empty ones.
  uint64_t full_batches = UINT64_MAX;
  std::vector<uint64_t> last_rows;
  /// Whether a skipped row uses up a place in its batch, so that the count of batches is known in advance.
  bool counts_bad_rows = false;
};

/// The rows of one batch.
struct CutBatch {
  std::vector<Slice> slices;
  uint64_t rows = 0;
  /// With the bad rows that were skipped.
  uint64_t source_rows = 0;
};

/// Cuts runs of rows into batches as they are asked for, since a run may hold millions of small ones. It copies no
/// row: a slice keeps its chunk alive. One thread at a time.
class BatchCutter {
 public:
  explicit BatchCutter(Schedule schedule) : schedule_(std::move(schedule)) {}

  void Add(EncodedRows rows);
  /// The next batch, if it is full. Where no more rows will come, it may be short.
  std::optional<CutBatch> Take(bool is_last);

 private:
  /// The rows that the open batch still lacks.
  uint64_t Room() const;
  uint64_t OpenRows() const { return schedule_.counts_bad_rows ? open_.source_rows : open_.rows; }

  const Schedule schedule_;
  uint64_t closed_batches_ = 0;
  CutBatch open_;
  std::deque<EncodedRows> runs_;
  /// How far the first run has been cut, and how many of its bad rows that has passed.
  uint32_t row_ = 0;
  size_t passed_bad_rows_ = 0;
};

}  // namespace serrate

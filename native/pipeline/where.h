#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "formats/split_reader.h"
#include "pipeline/engine.h"

namespace serrate {

/// A condition on the rows of a split, whose reader gives the condition's columns first.
struct Where {
  /// For the CPU. Its last value has a double for each row, with 0 or NaN for false.
  Engine engine;
  /// How many columns it reads, and how many of those the file itself stores.
  uint32_t inputs = 0;
  uint32_t stored_inputs = 0;
  /// For each input of the pipeline's plan, its place among the reader's columns.
  std::vector<uint32_t> places;
  /// Errors name the reader's columns as cells, numbered from here.
  uint32_t first_cell = 0;
};

/// Leaves only the rows that pass among a chunk's wanted rows, and only the plan's columns, with any row hashes. A row
/// that cannot be judged stays, as a broken one. Which rows stay never depends on the plan's own columns.
std::shared_ptr<SplitReader> KeepRowsWhere(std::shared_ptr<SplitReader> reader, Where where);

}  // namespace serrate

#pragma once

#include <cstdint>

#include "ops/select.h"

namespace serrate {

/// Which rows hold a value: those whose encoded relation is flagged.
struct RowChoice {
  const int32_t* relations;
  const uint8_t* is_chosen;

  SERRATE_HOST_DEVICE bool Has(uint32_t row) const { return relations[row] >= 0 && is_chosen[relations[row]] != 0; }
};

struct CountChosenKernel {
  RowChoice choice;
  uint32_t* counts;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const { counts[row] = choice.Has(row) ? 1 : 0; }
};

struct FillChosenKernel {
  const uint32_t* offsets;
  uint32_t* rows;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    if (offsets[row] < offsets[row + 1]) rows[offsets[row]] = row;
  }
};

/// Turns a column of one value a row into lists, which are empty on the rows that are not chosen.
template <Executor E>
void ChooseRows(E& executor, Column& column, RowChoice choice) {
  auto* offsets = Scratch<uint32_t>(executor, column.rows + 1);
  executor.ForEach(column.rows, CountChosenKernel{choice, offsets});
  column.levels[column.depth++] = Level{offsets, column.rows};
  ScanItems(executor, offsets, column.rows, [&executor, &column, offsets](uint32_t chosen) {
    auto* rows = Scratch<uint32_t>(executor, chosen);
    executor.ForEach(column.rows, FillChosenKernel{offsets, rows});
    SelectLeaves(executor, column.leaves, {rows, chosen});
  });
}

}  // namespace serrate

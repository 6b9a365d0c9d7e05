#pragma once

#include <cstdint>
#include <vector>

#include "ops/operator.h"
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

/// Turns a column of one value a row into lists, which are empty on the rows that are not chosen. The second input is
/// the rows' encoded relations.
struct ChooseRowsOp : ShapingOperator {
  static constexpr std::string_view kName = "chooseRows";
  using SingleKernels = KernelList<CountChosenKernel, FillChosenKernel>;

  ChooseRowsOp(const Params& params, Constants& constants) {
    const std::vector<double>& flags = params["isChosen"].numbers;
    is_chosen = constants.Copy(std::vector<uint8_t>(flags.begin(), flags.end()));
  }

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    Column& column = run.column;
    auto* offsets = Scratch<uint32_t>(run.executor, column.rows + 1);
    run.executor.ForEach(column.rows,
                         CountChosenKernel{{run.Input(1).leaves.template As<int32_t>(), is_chosen}, offsets});
    column.levels[column.depth++] = Level{offsets, column.rows};
    ScanItems(run.executor, offsets, column.rows, [run, offsets](uint32_t chosen) {
      auto* rows = Scratch<uint32_t>(run.executor, chosen);
      run.executor.ForEach(run.column.rows, FillChosenKernel{offsets, rows});
      SelectLeaves(run.executor, run.column.leaves, {rows, chosen});
    });
  }

  /// A flag for each relation.
  const uint8_t* is_chosen;
};

}  // namespace serrate

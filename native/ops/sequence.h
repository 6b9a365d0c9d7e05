#pragma once

#include <cstdint>

#include "ops/operator.h"
#include "ops/select.h"
#include "ops/split.h"

namespace serrate {

/// Splits text into the steps of a sequence. A column of lists has its steps already.
struct SplitStepsOp : ShapingOperator {
  static constexpr std::string_view kName = "splitSteps";

  SplitStepsOp(const Params& params, Constants& constants)
      : delimiter(constants.Copy(params["delimiter"].text)), is_numeric(params.Flag("isNumeric")) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    if (run.column.depth == 0) SplitDeeper(run.executor, run.column, delimiter, is_numeric);
  }

  Bytes delimiter;
  bool is_numeric;
};

/// Cuts sequences to their greatest length, and gives an empty one a step where there is a fill.
struct CutStepsOp : ShapingOperator {
  static constexpr std::string_view kName = "cutSteps";

  CutStepsOp(const Params& params, Constants& /*constants*/)
      : rule{.max_length = static_cast<uint32_t>(params.Number("maxLength", UINT32_MAX)),
             .keeps_first = params.Flag("keepsFirst"),
             .padding = params.Uint32("padding")} {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    TidyLevel(run.executor, run.column, 0, rule, run.faults);
  }

  ListRule rule;
};

}  // namespace serrate

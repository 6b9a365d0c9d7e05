#pragma once

#include <cstdint>
#include <string>

#include "ops/operator.h"
#include "ops/select.h"
#include "ops/split.h"

namespace serrate {

/// Splits and pads the values of each row, or of each step. The result has no null lists. Its depth is `depth`, which
/// means one value each, or one more.
struct SplitValuesOp : ShapingOperator {
  static constexpr std::string_view kName = "splitValues";

  SplitValuesOp(const Params& params, Constants& constants)
      : depth(params.Flag("isSequence") ? 1 : 0),
        separator(constants.Copy(params.Text("separator"))),
        rule{.padding = params.Uint32("padding"), .is_fixed_width = params.Flag("isFixedWidth")},
        is_numeric(params.Flag("isNumeric")),
        keeps_weights(params.Flag("keepsWeights")) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    Column& column = run.column;
    // The keys of a map and the items in brackets are whole values.
    const bool has_separator = separator.size > 0 && !column.weighted && !column.is_bracketed;
    column.weighted = column.weighted && keeps_weights;
    if (column.depth == depth) {
      if (!has_separator && rule.padding <= 1) return;
      SplitDeeper(run.executor, column, separator, is_numeric);
    } else if (has_separator && column.leaves.type == LeafType::kText) {
      TidyLevel(run.executor, column, depth, {}, run.faults);
      run.executor.Then([this, run] { SplitInPlace(run.executor, run.column, separator); });
    }
    run.executor.Then([this, run] { TidyLevel(run.executor, run.column, depth, rule, run.faults); });
  }

  std::string Describe(const Fault& fault, const std::string& name) const {
    return "found " + Show(fault.value) + (fault.value.integer.magnitude == 1 ? " value" : " values") +
           " where \"width\" is " + std::to_string(rule.padding) +
           R"(. Correct the row, or the "width" or "separator" of feature )" + Quoted(name) + ".";
  }

  uint32_t depth;
  Bytes separator;
  ListRule rule;
  bool is_numeric;
  bool keeps_weights;
};

}  // namespace serrate

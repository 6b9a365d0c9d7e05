#pragma once

#include <cstdint>

#include "core/executor.h"
#include "ops/select.h"
#include "ops/split.h"
#include "ops/weights.h"

namespace serrate {

/// The nesting that an output wants, whatever its column has.
struct ShapeRule {
  bool is_sequence = false;
  Bytes step_delimiter;
  /// For the steps of a sequence.
  ListRule steps;
  Bytes separator;
  /// For the values of a row, or of a step.
  ListRule values;
  bool is_numeric = false;
  bool is_weighted = false;
};

/// Splits, cuts and pads a column, in steps. The result has no null lists. Its depth is 0 or 1, or for a sequence 1
/// or 2; the lesser means one value a row or step.
template <Executor E>
void Shape(E& executor, Column& column, const ShapeRule& rule, const Faults& faults) {
  const bool has_separator = rule.separator.size > 0 && !column.weighted;
  column.weighted = column.weighted && rule.is_weighted;
  const uint32_t value_depth = rule.is_sequence ? 1 : 0;
  if (rule.is_sequence) {
    if (column.depth == 0) SplitDeeper(executor, column, rule.step_delimiter, rule.is_numeric);
    executor.Then([&, faults] { TidyLevel(executor, column, 0, rule.steps, faults); });
  }
  executor.Then([&, faults, has_separator, value_depth] {
    if (column.depth == value_depth) {
      if (has_separator || rule.values.padding > 1) SplitDeeper(executor, column, rule.separator, rule.is_numeric);
    } else if (has_separator && column.leaves.type == LeafType::kText) {
      TidyLevel(executor, column, value_depth, {}, faults);
      executor.Then([&] { SplitInPlace(executor, column, rule.separator); });
    }
  });
  executor.Then([&, faults, value_depth] {
    if (column.depth > value_depth) TidyLevel(executor, column, value_depth, rule.values, faults);
  });
  if (rule.is_weighted) executor.Then([&, faults] { SeparateWeights(executor, column, faults); });
}

}  // namespace serrate

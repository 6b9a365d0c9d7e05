#pragma once

#include <cstdint>

#include "core/executor.h"
#include "ops/aligned.h"
#include "ops/brackets.h"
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
  Brackets brackets = Brackets::kPlainText;

  bool SplitsValues() const { return separator.size > 0 || values.padding > 1; }
};

template <Executor E>
void MindBrackets(E& executor, Column& column, const ShapeRule& rule, const Faults& faults) {
  if (column.depth > 0 || column.leaves.type != LeafType::kText) return;
  if (rule.brackets == Brackets::kRefused && (rule.is_sequence || rule.SplitsValues())) {
    executor.ForEach(column.leaves.count, RefuseBracketsKernel{column.leaves, faults});
  }
  if (rule.brackets != Brackets::kRead) return;
  const bool has_two_levels = rule.is_sequence && rule.SplitsValues();
  ReadLists(executor, column, has_two_levels, faults);
  if (has_two_levels) executor.Then([&, faults] { ReadLists(executor, column, /*may_nest=*/false, faults); });
}

/// Splits, cuts and pads a column, in steps. The result has no null lists. Its depth is 0 or 1, or for a sequence 1
/// or 2; the lesser means one value a row or step. `uncut_steps`, where given, gets each row's count of steps.
template <Executor E>
void Shape(E& executor, Column& column, const ShapeRule& rule, const Faults& faults, uint32_t* uncut_steps = nullptr) {
  // Brackets have said where the values part.
  const bool is_bracketed = rule.brackets == Brackets::kRead && column.depth == 0;
  const bool has_separator = rule.separator.size > 0 && !column.weighted && !is_bracketed;
  column.weighted = column.weighted && rule.is_weighted;
  const uint32_t value_depth = rule.is_sequence ? 1 : 0;
  MindBrackets(executor, column, rule, faults);
  if (rule.is_sequence) {
    if (column.depth == 0) SplitDeeper(executor, column, rule.step_delimiter, rule.is_numeric);
    executor.Then([&, faults, uncut_steps] {
      const ListItems steps{column.levels[0], {}, {.padding = rule.steps.padding}};
      if (uncut_steps != nullptr) executor.ForEach(column.rows, CountStepsKernel{steps, uncut_steps});
      TidyLevel(executor, column, 0, rule.steps, faults);
    });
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

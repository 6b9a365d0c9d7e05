#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "ops/expression/functions.h"

namespace serrate {

struct ApplyKernel {
  FunctionRule rule;
  std::array<Scalars, 3> operands;
  Scalar* results;

  template <Function kFunction>
  SERRATE_HOST_DEVICE void Apply(uint32_t leaf) const {
    results[leaf] = rule.Apply<kFunction>(operands[0][leaf], operands[1][leaf], operands[2][leaf]);
  }

  template <size_t... kPlaces>
  SERRATE_HOST_DEVICE void ApplyAmong(uint32_t leaf, std::index_sequence<kPlaces...> /*places*/) const {
    ((rule.function == static_cast<Function>(kPlaces) ? Apply<static_cast<Function>(kPlaces)>(leaf) : void()), ...);
  }

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    ApplyAmong(leaf, std::make_index_sequence<kFunctionCount>());
  }

  /// The same for that many leaves, with the choice of function outside the loop.
  void RunOnHost(uint32_t count) const;
};

/// Gives an operand a value for each leaf of a deeper one, or of one with lists of its own. A value is repeated, and an
/// empty list is missing values.
struct SpreadKernel {
  uint32_t depth;
  std::array<Level, 2> levels;
  Scalars values;
  std::array<Level, 2> shape;
  Scalar* results;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    constexpr uint32_t kUnequal = kNoIndex - 1;
    const auto item_at = [this](uint32_t level, uint32_t list, uint32_t own_list, uint32_t item) {
      if (level >= depth || own_list >= kUnequal) return own_list;
      const uint32_t length = levels[level].At(own_list + 1) - levels[level].At(own_list);
      if (length != shape[level].At(list + 1) - shape[level].At(list)) return length == 0 ? kNoIndex : kUnequal;
      return levels[level].At(own_list) + item - shape[level].At(list);
    };
    for (uint32_t step = shape[0].At(row); step < shape[0].At(row + 1); ++step) {
      const uint32_t own_step = item_at(0, row, row, step);
      for (uint32_t leaf = shape[1].At(step); leaf < shape[1].At(step + 1); ++leaf) {
        const uint32_t own = item_at(1, step, own_step, leaf);
        results[leaf] = own == kNoIndex   ? Scalar{}
                        : own == kUnequal ? Scalar{}.Fails(Outcome::kUnequalLists)
                                          : values[own];
      }
    }
  }
};

/// A function of its inputs' values. Over lists it applies to each item.
struct ApplyOp : ExpressionOperator {
  static constexpr std::string_view kName = "apply";
  using SingleKernels = KernelList<ApplyKernel, SpreadKernel>;

  ApplyOp(const Params& params, Constants& constants);

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    Column& column = run.column;
    bool is_constant = true;
    for (size_t at = 0; at < run.inputs.size(); ++at) {
      const Column& operand = run.Input(at);
      RefuseMap(run, at);
      // A missing list and an empty one would give different results, though no format keeps them apart.
      if (operand.depth > 0 && rule.function <= Function::kCoalesce) {
        Refuse(run, at,
               R"(takes one value a row, and the column holds lists. Use arithmetic, or the feature's "fill".)");
      }
      const DecimalMark decimal = std::max(column.leaves.decimal, operand.leaves.decimal);
      if (std::pair(operand.depth, operand.rows) > std::pair(column.depth, column.rows)) column = operand;
      column.leaves.decimal = decimal;
      is_constant &= operand.depth == 0 && operand.leaves.entry_count == 1;
    }
    const uint32_t count = column.leaves.count;
    ApplyKernel kernel{rule};
    for (size_t at = 0; at < kernel.operands.size(); ++at) {
      kernel.operands[at] = at < run.inputs.size() ? Spread(run.executor, run.Input(at), column) : kernel.operands[0];
    }
    kernel.results = AllocateScalars(run.executor, column.leaves, count, is_constant ? 1 : count);
    if constexpr (E::kUsesHostMemory) {
      kernel.RunOnHost(column.leaves.entry_count);
    } else {
      run.executor.ForEach(column.leaves.entry_count, kernel);
    }
  }

  template <Executor E>
  static Scalars Spread(E& executor, const Column& operand, const Column& shape) {
    const Scalars values(operand.leaves);
    const bool has_shape = operand.depth == shape.depth && operand.levels[0].offsets == shape.levels[0].offsets &&
                           operand.levels[1].offsets == shape.levels[1].offsets;
    if (has_shape || (operand.depth == 0 && values.stride == 0)) return values;
    Leaves spread;
    Scalar* results = AllocateScalars(executor, spread, shape.leaves.count, shape.leaves.count);
    executor.ForEach(shape.rows, SpreadKernel{operand.depth, operand.levels, values, shape.levels, results});
    return Scalars(spread);
  }

  FunctionRule rule;
};

}  // namespace serrate

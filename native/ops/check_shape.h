#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "ops/operator.h"

namespace serrate {

/// Throws where a column's nesting or type cannot give the feature. Each message follows the feature's name.
struct CheckShapeOp : ShapingOperator {
  static constexpr std::string_view kName = "checkShape";

  CheckShapeOp(const Params& params, Constants& /*constants*/)
      : max_depth(params.Uint32("maxDepth")),
        if_deeper(params["ifDeeper"].text),
        if_maps(params.Text("ifMaps")),
        if_numbers(params.Text("ifNumbers")) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    const Column& column = run.column;
    const std::string* problem = column.depth > max_depth         ? &if_deeper
                                 : column.weighted                ? &if_maps
                                 : SizeOf(column.leaves.type) > 0 ? &if_numbers
                                                                  : nullptr;
    if (problem == nullptr || problem->empty()) return;
    Error error(ErrorCode::kBadData, Quoted(run.name) + " " + *problem);
    error.input = run.faults.input;
    throw std::move(error);
  }

  uint32_t max_depth;
  std::string if_deeper;
  /// Empty where such a column is accepted.
  std::string if_maps;
  std::string if_numbers;
};

}  // namespace serrate

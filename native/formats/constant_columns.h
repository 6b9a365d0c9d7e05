#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/split_reader.h"

namespace serrate {

/// An input that has the same text in every row of a split.
struct ConstantColumn {
  /// Among all the plan's inputs.
  uint32_t place = 0;
  /// Empty for null.
  std::string text;
  /// Whether it is a kept Arrow column, whose cells are packed.
  bool is_packed = false;
};

/// Adds columns, in ascending order of place, to those of a reader that reads the other inputs.
std::shared_ptr<SplitReader> AddConstantColumns(std::shared_ptr<SplitReader> reader,
                                                std::vector<ConstantColumn> columns);

}  // namespace serrate

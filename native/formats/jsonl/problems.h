#pragma once

#include <cstdint>
#include <optional>

#include "core/chunk.h"

namespace serrate {

using JsonProblem = BrokenRow::Cause;

/// The most arrays and objects that may lie around a value, the row's own included.
constexpr uint32_t kMostJsonDepth = 256;

/// `input` may be kNoIndex. `byte` counts from the start of the line, and matters for bad syntax alone.
inline BrokenRow BrokenLine(uint32_t row, JsonProblem problem, uint32_t input, uint32_t byte = 0) {
  return {row, problem, input, byte};
}

/// Nothing for a row of another format. The error's cell is the reader's input.
std::optional<Error> DescribeBrokenLine(const BrokenRow& broken);

}  // namespace serrate

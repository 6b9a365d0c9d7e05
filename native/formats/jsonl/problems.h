#pragma once

#include <cstdint>
#include <optional>

#include "core/chunk.h"

namespace serrate {

/// Why a line is a bad row. The numbers follow those of BrokenRow::Cause, in whose place they travel.
enum class JsonProblem : uint8_t {
  kNone = 0,
  kNoObject = 64,
  kUnfinished,
  kSyntax,
  kBadString,
  kTextAfterObject,
  kNotUtf8,
  kTooDeep,
  kAmbiguousKey,
  kPathNeedsList,
  kPathNeedsObject,
  kOneListLevel,
  kTwoListLevels,
  kThreeListLevels,
  kObject,
  kObjectInList,
  kMixedForms,
  /// Skipping is no cure, as which of the rows are left out would depend on where blocks are cut.
  kUndecidedForms,
};

/// The most arrays and objects that may lie around a value, the row's own included.
constexpr uint32_t kMostJsonDepth = 256;

/// `input` may be kNoIndex. `byte` counts from the start of the line, and matters for bad syntax alone.
inline BrokenRow BrokenLine(uint32_t row, JsonProblem problem, uint32_t input, uint32_t byte = 0) {
  return {row, static_cast<BrokenRow::Cause>(problem), input, byte};
}

/// Nothing for a row of another format. The error's cell is the reader's input.
std::optional<Error> DescribeBrokenLine(const BrokenRow& broken);

}  // namespace serrate

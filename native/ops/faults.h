#pragma once

#include <array>
#include <cstdint>

#include "core/column.h"
#include "ops/value.h"

namespace serrate {

/// What became of reading or encoding one value.
enum class Outcome : uint8_t {
  kOk,
  kMissing,
  kNotANumber,
  kAmbiguousComma,
  kNotAnInteger,
  kInexactInteger,
  kOutOfRange,
  kNotFinite,
  kUnknownKey,
  kBadWeight,
  /// These two break a rule of the operator's own, which it describes.
  kRefused,
  kMalformed,
  /// These arise only in expressions.
  kDivisionByZero,
  kOverflow,
  kOutsideDomain,
  kNotATime,
  kIncomparable,
  kNotAList,
  kNotAPair,
  kUnequalLists,
};

/// What the host needs to describe an error.
struct Fault {
  Outcome outcome = Outcome::kOk;
  uint32_t node = 0;
  uint32_t input = 0;
  Value value;
};

/// Where kernels report bad rows. They go on with a harmless value, so the other rows are still right.
struct Faults {
  /// A byte for each row, and one for the whole chunk.
  uint8_t* bad_rows = nullptr;
  uint8_t* any = nullptr;
  /// Set only when the host runs one bad row again to describe it. The first fault is kept.
  Fault* first = nullptr;
  uint32_t node = 0;
  uint32_t input = 0;
  /// The levels between the rows and the items that are reported.
  uint32_t depth = 0;
  std::array<const uint32_t*, 2> offsets = {};
  std::array<uint32_t, 2> counts = {};

  /// For reporting the items below the first `levels` levels of a column.
  Faults Below(const Column& column, uint32_t levels) const {
    Faults faults = *this;
    faults.depth = levels;
    for (uint32_t level = 0; level < levels; ++level) {
      faults.offsets[level] = column.levels[level].offsets;
      faults.counts[level] = column.levels[level].count;
    }
    return faults;
  }

  SERRATE_HOST_DEVICE void Raise(uint32_t item, Outcome outcome, const Value& value) const {
    for (uint32_t level = depth; level-- > 0;) {
      uint32_t low = 0;
      uint32_t high = counts[level];
      while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        (offsets[level][middle] <= item ? low : high) = middle;
      }
      item = low;
    }
    bad_rows[item] = 1;
    *any = 1;
    if (first != nullptr && first->outcome == Outcome::kOk) *first = {outcome, node, input, value};
  }
};

}  // namespace serrate

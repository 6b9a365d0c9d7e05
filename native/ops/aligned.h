#pragma once

#include <cstdint>

#include "ops/faults.h"

namespace serrate {

/// Faults the rows where two sequences would differ in their count of steps once each has lost its last.
struct AlignedKernel {
  Level own;
  Level other;
  Faults faults;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    const uint32_t steps = own.At(row + 1) - own.At(row);
    const uint32_t other_steps = other.At(row + 1) - other.At(row);
    if (steps != other_steps && steps + other_steps > 1) faults.Raise(row, Outcome::kMisaligned, IntegerValue({steps}));
  }
};

}  // namespace serrate

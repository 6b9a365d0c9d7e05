#pragma once

#include <cstdint>

#include "ops/select.h"

namespace serrate {

struct CountStepsKernel {
  ListItems steps;
  uint32_t* counts;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const { counts[row] = steps(row).count; }
};

/// Faults the rows where two sequences differ in their count of steps, before `maxLength` can hide it.
struct AlignedKernel {
  const uint32_t* own;
  const uint32_t* other;
  /// Each is to lose its last step, after which one step is as good as none.
  bool drops_last_step;
  Faults faults;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    if (own[row] == other[row] || (drops_last_step && own[row] + other[row] == 1)) return;
    faults.Raise(row, Outcome::kMisaligned, IntegerValue({own[row]}));
  }
};

}  // namespace serrate

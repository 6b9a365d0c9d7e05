#pragma once

#include <cstdint>

#include "core/host_device.h"

namespace serrate {

/// Dense features side by side in a row-major matrix.
struct InterleaveKernel {
  struct Source {
    const float* numbers;
    uint32_t width;
  };
  const Source* sources;
  uint32_t source_count;
  /// The sum of the widths.
  uint32_t row_width;
  float* matrix;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    float* to = matrix + size_t{row} * row_width;
    for (uint32_t at = 0; at < source_count; ++at) {
      const Source source = sources[at];
      for (uint32_t i = 0; i < source.width; ++i) *to++ = source.numbers[size_t{row} * source.width + i];
    }
  }
};

}  // namespace serrate

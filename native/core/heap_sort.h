#pragma once

#include <cstddef>
#include <cstdint>

#include "core/host_device.h"

namespace serrate {

/// Sorts `count` numbers that are `stride` apart, in place, for a kernel that cannot call the library.
SERRATE_HOST_DEVICE inline void HeapSort(uint32_t* numbers, uint32_t count, size_t stride = 1) {
  for (uint32_t unheaped = count / 2; count > 1;) {
    uint32_t hole = unheaped > 0 ? --unheaped : count;
    uint32_t sinking = numbers[(hole < count ? hole : count - 1) * stride];
    if (hole == count) {
      numbers[--count * stride] = numbers[0];
      hole = 0;
    }
    for (uint32_t child = 2 * hole + 1; child < count; hole = child, child = 2 * hole + 1) {
      if (child + 1 < count && numbers[child * stride] < numbers[(child + 1) * stride]) ++child;
      if (numbers[child * stride] <= sinking) break;
      numbers[hole * stride] = numbers[child * stride];
    }
    numbers[hole * stride] = sinking;
  }
}

}  // namespace serrate

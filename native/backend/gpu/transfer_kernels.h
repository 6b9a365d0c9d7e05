#pragma once

#include <cstdint>

#include "core/host_device.h"

namespace serrate {

template <class T>
struct CopyKernel {
  const T* from;
  T* to;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const { to[at] = from[at]; }
};

/// Offsets from lengths that were sent as a byte each, or that are all `width`.
struct OffsetsKernel {
  /// Every kRun-th offset is sent, as a base. That leaves few lengths to add up, and adds a quarter to the bytes.
  static constexpr uint32_t kRun = 16;

  uint32_t width;
  const uint8_t* lengths;
  const uint32_t* bases;
  uint32_t* offsets;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    uint32_t offset = lengths == nullptr ? at * width : bases[at / kRun];
    for (uint32_t before = at / kRun * kRun; lengths != nullptr && before < at; ++before) offset += lengths[before];
    offsets[at] = offset;
  }
};

/// Dictionary indices from narrow signed ones, in which kNoIndex is -1.
struct WidenIndicesKernel {
  const void* narrow;
  bool are_bytes;
  uint32_t* indices;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    indices[at] = static_cast<uint32_t>(are_bytes ? int32_t{static_cast<const int8_t*>(narrow)[at]}
                                                  : int32_t{static_cast<const int16_t*>(narrow)[at]});
  }
};

}  // namespace serrate

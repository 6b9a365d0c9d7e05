#pragma once

#include <cstdint>
#include <string_view>

#include "core/host_device.h"

namespace serrate {

/// Borrowed bytes that a kernel can take by value.
struct Bytes {
  const uint8_t* data = nullptr;
  uint32_t size = 0;

  SERRATE_HOST_DEVICE bool operator==(const Bytes& other) const {
    if (size != other.size) return false;
#ifdef __CUDA_ARCH__
    for (uint32_t i = 0; i < size; ++i) {
      if (data[i] != other.data[i]) return false;
    }
    return true;
#else
    return size == 0 || memcmp(data, other.data, size) == 0;
#endif
  }
};

inline Bytes BytesOf(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), static_cast<uint32_t>(text.size())};
}

inline std::string_view TextOf(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data), bytes.size}; }

}  // namespace serrate

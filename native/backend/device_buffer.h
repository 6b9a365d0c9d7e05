#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "core/memory.h"

namespace serrate {

/// What another process needs to open a device buffer.
struct SharedBuffer {
  /// A cudaIpcMemHandle_t.
  std::array<uint8_t, 64> handle = {};
  /// Names the GPU however that process numbers them.
  std::string bus_id;
};

/// A finished batch that stays in a backend's memory. It is one whole allocation, which is what CUDA IPC can share.
/// Its memory is reused as soon as it is destroyed, so every kernel that reads it must have ended.
class DeviceBuffer {
 public:
  DeviceBuffer(std::shared_ptr<Memory> memory, size_t size_bytes)
      : memory_(std::move(memory)), slab_(memory_->Take(size_bytes)) {}
  ~DeviceBuffer() { memory_->Give(slab_); }
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;

  uint8_t* data() const { return reinterpret_cast<uint8_t*>(slab_.data()); }
  size_t size_bytes() const { return slab_.size(); }

 private:
  std::shared_ptr<Memory> memory_;
  std::span<std::byte> slab_;
};

}  // namespace serrate

#pragma once

#include <cstddef>
#include <map>

namespace serrate {

/// Allocations that are each mapped apart and start as garbage. One thread at a time.
class SimulatedMemory {
 public:
  /// Where the processor has protection keys, the host faults on touching guarded memory outside a DeviceAccess.
  explicit SimulatedMemory(bool is_guarded) : is_guarded_(is_guarded) {}

  void* Allocate(size_t size_bytes);
  /// Returns its size.
  size_t Free(void* allocation);
  /// Whether the bytes lie within one allocation.
  bool Holds(const void* start, size_t size_bytes) const;

 private:
  const bool is_guarded_;
  std::map<const std::byte*, size_t> sizes_;
};

/// While one lives, the calling thread stands for the device.
class DeviceAccess {
 public:
  DeviceAccess();
  ~DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
};

}  // namespace serrate

#pragma once

#include <memory>

#include "core/memory.h"

namespace serrate {

/// Memory that behaves as a device's: each allocation is separate and starts as garbage, and where the processor has
/// protection keys the host faults on touching it outside a DeviceAccess.
/// A small one has no room for an array of 1 MiB.
std::shared_ptr<Memory> MakeSimulatedMemory(bool is_small);

/// While one lives, the calling thread stands for the device.
class DeviceAccess {
 public:
  DeviceAccess();
  ~DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
};

}  // namespace serrate

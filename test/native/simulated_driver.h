#pragma once

#include <cstdint>
#include <memory>

#include "backend/gpu/driver.h"

namespace serrate {

/// What a simulated GPU gets wrong on purpose.
enum class SimulatedDefect : uint8_t { kNone, kWrongBytes, kWrongCells, kFailure, kSmallMemory };

/// What all of a process's simulated GPUs have been asked to do.
struct Traffic {
  /// With the arguments of launches.
  uint64_t sent_bytes = 0;
  uint64_t received_bytes = 0;
  /// With those that clear memory, and the two of a scan.
  uint64_t launches = 0;
  uint64_t waits = 0;
  /// Of memory and of streams.
  uint64_t allocations = 0;
  /// Allocated on the device, and not freed yet.
  uint64_t held_bytes = 0;
};

Traffic SimulatedTraffic();
/// The simulated GPU that the calling thread has current, or -1.
int CurrentSimulatedGpu();

/// A GPU on the host, which takes every liberty that a Driver has and refuses any call
/// that breaks its rules. With seed 0, work runs only once its own stream is waited for. With another, some runs
/// sooner, in an order across streams that the seed decides. A kernel's indices run one at a time, in a mixed order.
std::unique_ptr<Driver> MakeSimulatedDriver(int device, SimulatedDefect defect, uint64_t seed);

}  // namespace serrate

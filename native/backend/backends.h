#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "core/instruction_set.h"

namespace serrate {

std::shared_ptr<Backend> MakeCpuBackend(InstructionSet instruction_set);

struct GpuInfo {
  std::string name;
  uint64_t memory_bytes = 0;
};

struct CudaSurvey {
  bool is_built = false;
  std::vector<GpuInfo> devices;
  /// Why there are no devices, and the cure.
  std::string problem;
};

CudaSurvey SurveyCuda();
std::shared_ptr<Backend> MakeCudaBackend(int device);
/// For the benchmark: the seconds that so many copies from page-locked memory to the GPU take.
double TimeCudaUploads(int device, size_t size_bytes, uint32_t copies);

/// What a simulated device gets wrong on purpose.
enum class SimulatedDefect : uint8_t { kNone, kWrongBytes, kFailure, kSmallMemory };

/// For tests alone: the GPU's code path on the host.
std::shared_ptr<Backend> MakeSimulatedBackend(SimulatedDefect defect);

}  // namespace serrate

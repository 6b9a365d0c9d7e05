#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "backend/gpu/driver.h"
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
std::unique_ptr<Driver> MakeCudaDriver(int device);

}  // namespace serrate

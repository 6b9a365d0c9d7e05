#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "backend/gpu/driver.h"
#include "core/instruction_set.h"

namespace serrate {

/// How much input a backend is given at a time.
struct BlockSize {
  uint64_t text_bytes;
  uint32_t arrow_rows;
};

/// A block of text and its cell spans stay in a core's L2 cache, and so does one column of an Arrow block.
constexpr BlockSize kCpuBlock = {.text_bytes = 256 << 10, .arrow_rows = 8192};
/// A GPU takes three at once. With its padding, a block of text fills 8 MiB of page-locked memory.
constexpr BlockSize kGpuBlock = {.text_bytes = (8 << 20) - (64 << 10), .arrow_rows = 32768};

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

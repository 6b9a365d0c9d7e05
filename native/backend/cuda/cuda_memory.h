#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "core/memory.h"

namespace serrate {

/// Throws a DEVICE error that names what was being done.
void Check(cudaError_t status, const char* doing);

/// Slabs of cudaMalloc, which arenas carve, so that steady work allocates nothing.
std::shared_ptr<Memory> MakeDeviceMemory(int device);

/// Page-locked host memory, which the GPU copies from without the CPU.
std::shared_ptr<Memory> MakePinnedMemory(int device);

}  // namespace serrate

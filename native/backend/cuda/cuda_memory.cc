#include "backend/cuda/cuda_memory.h"

#include <algorithm>
#include <chrono>
#include <string>

#include "backend/backends.h"
#include "core/error.h"

namespace serrate {
namespace {

/// A block of Criteo rows takes a few.
constexpr size_t kSlabBytes = size_t{4} << 20;
/// Freeing waits for the whole GPU, so enough is kept for a shuffle window to be replaced without it.
constexpr size_t kMaxIdleDeviceBytes = size_t{2} << 30;
/// For each executor. It covers the input of a large block, and the system cannot page it out.
constexpr size_t kMaxIdlePinnedBytes = size_t{256} << 20;

}  // namespace

void Check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears an error that is not sticky, so that it is not blamed on a later launch.
  const char* cure = status == cudaErrorMemoryAllocation ? "Free some GPU memory, or set device to \"cpu\"."
                                                         : "Run \"serrate doctor\", or set device to \"cpu\".";
  throw Error(ErrorCode::kDevice,
              std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status) + ". " + cure);
}

std::shared_ptr<Memory> MakeDeviceMemory(int device) {
  return std::make_shared<Memory>(Memory::Source{
      .allocate =
          [](size_t size_bytes, int own_device) {
            void* slab = nullptr;
            Check(cudaSetDevice(own_device), "choosing the GPU");
            Check(cudaMalloc(&slab, size_bytes), "allocating GPU memory");
            return slab;
          },
      .free =
          [](void* slab, size_t, int own_device) {
            if (cudaSetDevice(own_device) == cudaSuccess) cudaFree(slab);
          },
      .device = device,
      .slab_bytes = kSlabBytes,
      .max_idle_bytes = kMaxIdleDeviceBytes,
  });
}

std::shared_ptr<Memory> MakePinnedMemory(int device) {
  return std::make_shared<Memory>(Memory::Source{
      .allocate =
          [](size_t size_bytes, int) {
            void* slab = nullptr;
            Check(cudaMallocHost(&slab, size_bytes), "allocating page-locked memory");
            return slab;
          },
      .free =
          [](void* slab, size_t, int own_device) {
            if (cudaSetDevice(own_device) == cudaSuccess) cudaFreeHost(slab);
          },
      .device = device,
      .slab_bytes = kSlabBytes,
      .max_idle_bytes = kMaxIdlePinnedBytes,
  });
}

double TimeCudaUploads(int device, size_t size_bytes, uint32_t copies) {
  Arena on_device(MakeDeviceMemory(device));
  Arena on_host(MakePinnedMemory(device));
  auto* to = on_device.Allocate<uint8_t>(size_bytes);
  auto* from = on_host.Allocate<uint8_t>(size_bytes);
  std::fill_n(from, size_bytes, 1);
  std::chrono::steady_clock::time_point start;
  for (uint32_t copy = 0; copy <= copies; ++copy) {
    Check(cudaMemcpy(to, from, size_bytes, cudaMemcpyHostToDevice), "copying to the GPU");
    if (copy == 0) start = std::chrono::steady_clock::now();
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace serrate

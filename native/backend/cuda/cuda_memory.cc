#include "backend/cuda/cuda_memory.h"

#include <string>

#include "core/error.h"

namespace serrate {
namespace {

/// A block of Criteo rows takes a few.
constexpr size_t kSlabBytes = size_t{4} << 20;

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
      .max_idle_bytes = size_t{2} << 30,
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
      .max_idle_bytes = size_t{256} << 20,
  });
}

}  // namespace serrate

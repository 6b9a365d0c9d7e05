#include "backend/backend_over.h"
#include "backend/backends.h"
#include "backend/cuda/cuda_executor.cuh"

namespace serrate {

std::shared_ptr<Backend> MakeCudaBackend(int device) {
  return std::make_shared<BackendOver<CudaExecutor>>(MakeDeviceMemory(device), device);
}

}  // namespace serrate

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <string>

#include "backend/backends.h"
#include "backend/cuda/cuda_memory.h"

namespace serrate {
namespace {

std::string VersionText(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// The runtime gives one error for no driver and for an old one. The driver's version tells them apart.
std::string WordProblem(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver was found. Install one, or in a container pass the GPU through.";
  if (status == cudaErrorInsufficientDriver) {
    return "the NVIDIA driver supports CUDA " + VersionText(driver) + " and this build needs " +
           VersionText(CUDART_VERSION) + ". Update the driver, or build with an older CUDA toolkit.";
  }
  if (status == cudaSuccess || status == cudaErrorNoDevice) return "no GPU is visible. Check CUDA_VISIBLE_DEVICES.";
  return std::string("CUDA did not start: ") + cudaGetErrorString(status) + ". Check that nvidia-smi works.";
}

}  // namespace

CudaSurvey SurveyCuda() {
  CudaSurvey survey{.is_built = true};
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int device = 0; status == cudaSuccess && device < count; ++device) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, device);
    if (status == cudaSuccess) survey.devices.push_back({properties.name, properties.totalGlobalMem});
  }
  if (survey.devices.empty()) survey.problem = WordProblem(status);
  return survey;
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

#include <cuda_runtime_api.h>

#include <string>

#include "backend/backends.h"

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

}  // namespace serrate

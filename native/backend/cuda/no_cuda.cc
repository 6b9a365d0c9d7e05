// Takes the place of the CUDA backend in a build without nvcc.
#include "backend/backends.h"
#include "core/error.h"

namespace serrate {

CudaSurvey SurveyCuda() {
  return {.problem = "this build has no CUDA backend. Put nvcc and CMake on the PATH and run \"npm run build\" again."};
}

std::shared_ptr<Backend> MakeCudaBackend(int /*device*/) { throw Error(ErrorCode::kDevice, SurveyCuda().problem); }

double TimeCudaUploads(int /*device*/, size_t /*size_bytes*/, uint32_t /*copies*/) {
  throw Error(ErrorCode::kDevice, SurveyCuda().problem);
}

}  // namespace serrate

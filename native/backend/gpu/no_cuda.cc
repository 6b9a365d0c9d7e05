// Takes the place of the CUDA backend in a build without nvcc.
#include "backend/backends.h"
#include "core/error.h"

namespace serrate {

CudaSurvey SurveyCuda() {
  return {.problem = "this build has no CUDA backend. Put nvcc and CMake on the PATH and run \"npm run build\" again."};
}

std::unique_ptr<Driver> MakeCudaDriver(int /*device*/) { throw Error(ErrorCode::kDevice, SurveyCuda().problem); }

}  // namespace serrate

// Every call into CUDA. Nothing else in the addon needs nvcc, or a GPU to be tested on.
#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <bit>
#include <cub/device/device_scan.cuh>
#include <string>

#include "backend/backends.h"
#include "backend/gpu/kernels.h"

namespace serrate {
namespace {

constexpr uint32_t kThreadsPerBlock = 256;
/// Enough to fill a GPU with one launch, without many idle blocks for the short launches beside it.
constexpr uint32_t kMostGridColumns = 1024;

template <class Kernel>
__global__ void __launch_bounds__(kThreadsPerBlock) RunOne(uint32_t count, const Kernel kernel) {
  const uint32_t index = blockIdx.x * kThreadsPerBlock + threadIdx.x;
  if (index < count) kernel(index);
}

/// Row y of the grid runs launch y, so all columns of a kind share one launch.
template <class Kernel>
__global__ void __launch_bounds__(kThreadsPerBlock) RunMany(const KernelLaunch<Kernel>* __restrict__ launches) {
  const KernelLaunch<Kernel>& launch = launches[blockIdx.y];
  const uint32_t stride = gridDim.x * kThreadsPerBlock;
  for (uint32_t index = blockIdx.x * kThreadsPerBlock + threadIdx.x; index < launch.count; index += stride) {
    launch.kernel(index);
  }
}

template <class... Kernels>
const void* RunOneOf(KernelList<Kernels...>, size_t kind) {
  return std::array{reinterpret_cast<const void*>(&RunOne<Kernels>)...}[kind];
}

template <class... Kernels>
const void* RunManyOf(KernelList<Kernels...>, size_t kind) {
  return std::array{reinterpret_cast<const void*>(&RunMany<Kernels>)...}[kind];
}

uint32_t BlocksFor(uint32_t count) { return (count - 1) / kThreadsPerBlock + 1; }

/// Sums are taken in 64 bits, so that a total past the offsets' range is seen.
struct ReadCount {
  Driver::ScanArrays arrays;
  __host__ __device__ uint64_t operator()(int64_t at) const { return at < arrays.count ? arrays.counts[at] : 0; }
};

struct WriteOffset {
  Driver::ScanArrays arrays;
  __host__ __device__ void operator()(int64_t at, uint64_t sum) const {
    arrays.counts[at] = static_cast<uint32_t>(sum);
    if (at == arrays.count) *arrays.total = sum;
  }
};

void Check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears an error that is not sticky, so that it is not blamed on a later launch.
  const char* cure = status == cudaErrorMemoryAllocation ? "Free some memory, or set device to \"cpu\"."
                                                         : "Run \"serrate doctor\", or set device to \"cpu\".";
  throw Error(ErrorCode::kDevice,
              std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status) + ". " + cure);
}

/// With no `work`, CUB only sets its size.
void ExclusiveSum(const Driver::ScanArrays& arrays, void* work, size_t& work_bytes, cudaStream_t stream) {
  const auto counts = thrust::make_transform_iterator(thrust::make_counting_iterator<int64_t>(0), ReadCount{arrays});
  const auto offsets = thrust::make_tabulate_output_iterator(WriteOffset{arrays});
  Check(cub::DeviceScan::ExclusiveSum(work, work_bytes, counts, offsets, arrays.count + 1, stream), "scanning");
}

/// Found at run time, as the addon must load where there is no NVIDIA driver.
template <class Function>
Function* DriverFunction(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  Check(function == nullptr ? cudaErrorInsufficientDriver : cudaSuccess, "starting");
  return reinterpret_cast<Function*>(function);
}

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int device) : device_(device) {}

  /// Setting the previous device again would make a context on GPU 0 for a thread that had none.
  Context MakeCurrent() override {
    CUcontext previous = nullptr;
    if (get_context_(&previous) != CUDA_SUCCESS) previous = nullptr;
    Check(cudaSetDevice(device_), "choosing the GPU");
    return previous;
  }

  void Restore(Context previous) noexcept override { set_context_(static_cast<CUcontext>(previous)); }

  void* Allocate(Space space, size_t size_bytes) override {
    void* allocation = nullptr;
    space == Space::kDevice ? Check(cudaMalloc(&allocation, size_bytes), "allocating GPU memory")
                            : Check(cudaMallocHost(&allocation, size_bytes), "allocating page-locked memory");
    return allocation;
  }

  void Free(Space space, void* allocation) noexcept override {
    space == Space::kDevice ? cudaFree(allocation) : cudaFreeHost(allocation);
  }

  SharedBuffer Share(void* allocation) override {
    cudaIpcMemHandle_t handle;
    Check(cudaIpcGetMemHandle(&handle, allocation), "sharing a batch");
    std::array<char, 32> bus_id{};
    Check(cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), device_), "naming the GPU");
    return {std::bit_cast<decltype(SharedBuffer::handle)>(handle), bus_id.data()};
  }

  Stream* NewStream() override {
    auto own = std::make_unique<CudaStream>();
    Check(cudaStreamCreateWithFlags(&own->stream, cudaStreamNonBlocking), "creating a stream");
    Check(cudaEventCreateWithFlags(&own->end, cudaEventBlockingSync | cudaEventDisableTiming), "creating an event");
    return own.release();
  }

  void DeleteStream(Stream* stream) noexcept override { delete &Of(stream); }

  /// Through an event, as waiting for the stream itself would spin on a core that the readers need.
  void Wait(Stream* stream) override {
    Check(cudaEventRecord(Of(stream).end, Of(stream).stream), "running kernels");
    Check(cudaEventSynchronize(Of(stream).end), "running kernels");
  }

  void Upload(Stream* stream, void* device, const void* pinned, size_t size_bytes) override {
    Check(cudaMemcpyAsync(device, pinned, size_bytes, cudaMemcpyHostToDevice, Of(stream).stream), "copying to the GPU");
  }

  void Download(Stream* stream, void* pinned, const void* device, size_t size_bytes) override {
    Check(cudaMemcpyAsync(pinned, device, size_bytes, cudaMemcpyDeviceToHost, Of(stream).stream),
          "copying from the GPU");
  }

  void Zero(Stream* stream, void* device, size_t size_bytes) override {
    Check(cudaMemsetAsync(device, 0, size_bytes, Of(stream).stream), "clearing memory");
  }

  void Launch(Stream* stream, size_t kind, const void* kernel, uint32_t count) override {
    void* arguments[] = {&count, const_cast<void*>(kernel)};
    Check(cudaLaunchKernel(RunOneOf(SingleKernels{}, kind), BlocksFor(count), kThreadsPerBlock, arguments, 0,
                           Of(stream).stream),
          "launching a kernel");
  }

  void LaunchMany(Stream* stream, size_t kind, const void* launches, uint32_t launch_count,
                  uint32_t largest_count) override {
    void* arguments[] = {&launches};
    const dim3 grid(std::min(BlocksFor(largest_count), kMostGridColumns), launch_count);
    Check(cudaLaunchKernel(RunManyOf(BatchedKernels{}, kind), grid, kThreadsPerBlock, arguments, 0, Of(stream).stream),
          "launching a kernel");
  }

  size_t ScanWorkBytes(const ScanArrays& arrays) override {
    size_t work_bytes = 0;
    ExclusiveSum(arrays, nullptr, work_bytes, nullptr);
    return work_bytes;
  }

  void Scan(Stream* stream, const ScanArrays& arrays, void* work, size_t work_bytes) override {
    ExclusiveSum(arrays, work, work_bytes, Of(stream).stream);
  }

 private:
  struct CudaStream : Stream {
    ~CudaStream() {
      if (end != nullptr) cudaEventDestroy(end);
      if (stream != nullptr) cudaStreamDestroy(stream);
    }

    cudaStream_t stream = nullptr;
    cudaEvent_t end = nullptr;
  };

  static CudaStream& Of(Stream* stream) { return *static_cast<CudaStream*>(stream); }

  const int device_;
  decltype(cuCtxGetCurrent)* const get_context_ = DriverFunction<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxSetCurrent)* const set_context_ = DriverFunction<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
};

std::string VersionText(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// The runtime gives one error for no driver and for an old one. The driver's version tells them apart.
std::string DescribeProblem(cudaError_t status) {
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

std::unique_ptr<Driver> MakeCudaDriver(int device) { return std::make_unique<CudaDriver>(device); }

CudaSurvey SurveyCuda() {
  CudaSurvey survey{.is_built = true};
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int device = 0; status == cudaSuccess && device < count; ++device) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, device);
    if (status == cudaSuccess) survey.devices.push_back({properties.name, properties.totalGlobalMem});
  }
  if (survey.devices.empty()) survey.problem = DescribeProblem(status);
  return survey;
}

}  // namespace serrate

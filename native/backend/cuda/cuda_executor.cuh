#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <cub/device/device_scan.cuh>
#include <memory>
#include <vector>

#include "backend/cuda/cuda_memory.h"
#include "backend/device_buffer.h"
#include "core/executor.h"

namespace serrate {

constexpr uint32_t kThreadsPerBlock = 256;

template <class Kernel>
__global__ void RunOne(uint32_t count, const Kernel kernel) {
  const uint32_t index = blockIdx.x * kThreadsPerBlock + threadIdx.x;
  if (index < count) kernel(index);
}

template <class Kernel>
struct Launch {
  Kernel kernel;
  uint32_t count;
};

/// Row y of the grid runs launch y, so all columns of a kind share one launch.
template <class Kernel>
__global__ void RunMany(const Launch<Kernel>* __restrict__ launches) {
  const Launch<Kernel>& launch = launches[blockIdx.y];
  const uint32_t stride = gridDim.x * kThreadsPerBlock;
  for (uint32_t index = blockIdx.x * kThreadsPerBlock + threadIdx.x; index < launch.count; index += stride) {
    launch.kernel(index);
  }
}

struct CopyWordsKernel {
  const uint32_t* from;
  uint32_t* to;

  __device__ void operator()(uint32_t at) const { to[at] = from[at]; }
};

/// Sums are taken in 64 bits, so that a total past the offsets' range is seen.
struct WidenKernel {
  const uint32_t* counts;
  uint32_t count;
  uint64_t* sums;

  __device__ void operator()(uint32_t at) const { sums[at] = at < count ? counts[at] : 0; }
};

struct NarrowKernel {
  const uint64_t* sums;
  uint32_t* offsets;

  __device__ void operator()(uint32_t at) const { offsets[at] = static_cast<uint32_t>(sums[at]); }
};

/// One stream, lent to one thread at a time, so that one thread's copies overlap another's kernels. Any thread may
/// take it next: Begin makes its GPU current there, and Finish waits before its memory can go to another stream.
class CudaExecutor {
 public:
  using Settings = int;
  static constexpr bool kUsesHostMemory = false;

  CudaExecutor(std::shared_ptr<Memory> memory, int device)
      : device_(device), scratch_(std::move(memory)), pinned_(MakePinnedMemory(device)) {
    Begin();
    Check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  }
  ~CudaExecutor() {
    if (cudaSetDevice(device_) == cudaSuccess) cudaStreamDestroy(stream_);
  }
  CudaExecutor(const CudaExecutor&) = delete;
  CudaExecutor& operator=(const CudaExecutor&) = delete;

  void Begin() { Check(cudaSetDevice(device_), "choosing the GPU"); }
  Arena& scratch() { return scratch_; }

  /// Packs host arrays into a page-locked mirror of device memory, so that many cross in one copy.
  const void* Place(const void* host, size_t size_bytes) {
    constexpr size_t kStageBytes = size_t{4} << 20;
    const size_t padded_bytes = RoundUp(std::max<size_t>(size_bytes, 1), kAlignmentBytes);
    if (stage_.used_bytes + padded_bytes > stage_.size_bytes) {
      SendStaged();
      const size_t stage_bytes = std::max(padded_bytes, kStageBytes);
      stage_ = {pinned_.Allocate<uint8_t>(stage_bytes), scratch_.Allocate<uint8_t>(stage_bytes), stage_bytes};
    }
    if (size_bytes > 0) std::memcpy(stage_.host + stage_.used_bytes, host, size_bytes);
    stage_.used_bytes += padded_bytes;
    return stage_.device + stage_.used_bytes - padded_bytes;
  }

  void Upload(void* to, const void* host, size_t size_bytes) {
    if (size_bytes == 0) return;
    Check(cudaMemcpyAsync(to, host, size_bytes, cudaMemcpyHostToDevice, stream_), "copying to the GPU");
    Wait();
  }

  void Download(void* host, const void* from, size_t size_bytes) {
    SendStaged();
    if (size_bytes > 0) {
      Check(cudaMemcpyAsync(host, from, size_bytes, cudaMemcpyDeviceToHost, stream_), "copying from the GPU");
    }
    Wait();
  }

  void Zero(void* to, size_t size_bytes) {
    if (size_bytes > 0) Check(cudaMemsetAsync(to, 0, size_bytes, stream_), "clearing memory");
  }

  void Copy(void* to, const void* from, size_t size_bytes) {
    const bool is_words = (reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from) | size_bytes) % 4 == 0;
    if (is_words && size_bytes / 4 <= kMaxItems) {
      Defer(size_bytes / 4, CopyWordsKernel{static_cast<const uint32_t*>(from), static_cast<uint32_t*>(to)});
    } else if (size_bytes > 0) {
      SendStaged();
      Check(cudaMemcpyAsync(to, from, size_bytes, cudaMemcpyDeviceToDevice, stream_), "copying on the GPU");
    }
  }

  template <class Kernel>
  void ForEach(uint32_t count, const Kernel& kernel) {
    if (count == 0) return;
    SendStaged();
    RunOne<<<BlocksFor(count), kThreadsPerBlock, 0, stream_>>>(count, kernel);
    Check(cudaGetLastError(), "launching a kernel");
  }

  template <class Kernel>
  void Defer(uint32_t count, const Kernel& kernel) {
    if (count == 0) return;
    static char kind;  // Its address tells kernel types apart.
    auto queue = std::find_if(queues_.begin(), queues_.end(), [](const Queue& other) { return other.kind == &kind; });
    if (queue == queues_.end()) queue = queues_.insert(queue, Queue{&kind, &CudaExecutor::LaunchAll<Kernel>});
    const Launch<Kernel> launch{kernel, count};
    const auto* bytes = reinterpret_cast<const uint8_t*>(&launch);
    queue->launches.insert(queue->launches.end(), bytes, bytes + sizeof(launch));
    queue->largest_count = std::max(queue->largest_count, count);
  }

  void Flush() {
    for (Queue& queue : queues_) queue.placed = Place(queue.launches.data(), queue.launches.size());
    SendStaged();
    for (const Queue& queue : queues_) (this->*queue.launch_all)(queue);
    queues_.clear();
  }

  void Wait() { Check(cudaStreamSynchronize(stream_), "running kernels"); }

  uint64_t Scan(uint32_t* counts, uint32_t count) {
    auto* sums = scratch_.Allocate<uint64_t>(size_t{count} + 1);
    ForEach(count + 1, WidenKernel{counts, count, sums});
    size_t work_bytes = 0;
    Check(cub::DeviceScan::ExclusiveSum(nullptr, work_bytes, sums, sums, count + 1, stream_), "sizing a scan");
    void* work = scratch_.Allocate<uint8_t>(work_bytes);
    Check(cub::DeviceScan::ExclusiveSum(work, work_bytes, sums, sums, count + 1, stream_), "scanning");
    ForEach(count + 1, NarrowKernel{sums, counts});
    uint64_t total = 0;
    Download(&total, sums + count, sizeof(total));
    return total;
  }

  SharedBuffer Share(void* allocation) const {
    cudaIpcMemHandle_t handle;
    Check(cudaIpcGetMemHandle(&handle, allocation), "sharing a batch");
    std::array<char, 32> bus_id{};
    Check(cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), device_), "naming the GPU");
    return {std::bit_cast<decltype(SharedBuffer::handle)>(handle), bus_id.data()};
  }

  void Finish() noexcept {
    cudaStreamSynchronize(stream_);
    queues_.clear();
    stage_ = {};
    pinned_.Reset();
    scratch_.Reset();
  }

 private:
  struct Stage {
    uint8_t* host = nullptr;
    uint8_t* device = nullptr;
    size_t size_bytes = 0;
    size_t used_bytes = 0;
    size_t sent_bytes = 0;
  };

  /// The deferred launches of one kernel type.
  struct Queue {
    const void* kind;
    void (CudaExecutor::*launch_all)(const Queue&);
    std::vector<uint8_t> launches;
    uint32_t largest_count = 0;
    const void* placed = nullptr;
  };

  static uint32_t BlocksFor(uint32_t count) { return (count + kThreadsPerBlock - 1) / kThreadsPerBlock; }

  template <class Kernel>
  void LaunchAll(const Queue& queue) {
    constexpr size_t kMaxGridRows = 65535;  // CUDA's limit.
    // Enough to fill a GPU with one launch, without many idle blocks for the short launches beside it.
    constexpr uint32_t kMaxGridColumns = 1024;
    const auto* launches = static_cast<const Launch<Kernel>*>(queue.placed);
    const size_t count = queue.launches.size() / sizeof(Launch<Kernel>);
    for (size_t first = 0; first < count; first += kMaxGridRows) {
      const dim3 grid(std::min(BlocksFor(queue.largest_count), kMaxGridColumns),
                      static_cast<uint32_t>(std::min(count - first, kMaxGridRows)));
      RunMany<<<grid, kThreadsPerBlock, 0, stream_>>>(launches + first);
      Check(cudaGetLastError(), "launching a kernel");
    }
  }

  void SendStaged() {
    if (stage_.sent_bytes == stage_.used_bytes) return;
    Check(cudaMemcpyAsync(stage_.device + stage_.sent_bytes, stage_.host + stage_.sent_bytes,
                          stage_.used_bytes - stage_.sent_bytes, cudaMemcpyHostToDevice, stream_),
          "copying to the GPU");
    stage_.sent_bytes = stage_.used_bytes;
  }

  int device_;
  cudaStream_t stream_ = nullptr;
  Arena scratch_;
  Arena pinned_;
  Stage stage_;
  std::vector<Queue> queues_;
};

}  // namespace serrate

#pragma once

#include <memory>
#include <utility>

#include "backend/gpu/gpu_executor.h"
#include "core/object_pool.h"

namespace serrate {

/// The streams of one GPU, and the memory that they share. Safe from many threads.
class Streams {
 public:
  explicit Streams(Gpu own_gpu)
      : gpu(std::move(own_gpu)),
        device_memory(gpu.NewMemory(Driver::Space::kDevice, kMaxIdleDeviceBytes)),
        pinned_memory(gpu.NewMemory(Driver::Space::kPinned, kMaxIdlePinnedBytes)) {}

  const Gpu gpu;
  const std::shared_ptr<Memory> device_memory;
  const std::shared_ptr<Memory> pinned_memory;

 private:
  friend class StreamLease;

  /// Freeing waits for all work on the GPU, the trainer's too. So the pools keep as much as a loader uses at once.
  static constexpr size_t kMaxIdleDeviceBytes = size_t{4} << 30;
  static constexpr size_t kMaxIdlePinnedBytes = size_t{2} << 30;

  ObjectPool<GpuExecutor> pool_;
};

/// One thread's use of a stream. Declare it after the memory that its work uses, so that the work ends first.
class StreamLease {
 public:
  explicit StreamLease(Streams& streams)
      : executor_(streams.pool_.Borrow(streams.gpu, streams.device_memory, streams.pinned_memory)) {}
  ~StreamLease() { executor().Finish(); }
  StreamLease(const StreamLease&) = delete;
  StreamLease& operator=(const StreamLease&) = delete;

  GpuExecutor& executor() const { return *executor_; }

 private:
  ObjectPool<GpuExecutor>::Loan executor_;
};

}  // namespace serrate

#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "backend/gpu/gpu.h"
#include "backend/gpu/kernels.h"
#include "backend/gpu/steps.h"
#include "core/executor.h"

namespace serrate {

/// The Executor of every GPU: one stream, with the memory that its queued work uses. Its results are waited for before
/// they are handed on, so no stream depends on another.
class GpuExecutor {
 public:
  static constexpr bool kUsesHostMemory = false;

  /// Page-locked memory, and where kernels will find what is written there.
  template <class T>
  struct Staged {
    T* host;
    const T* device;
  };

  GpuExecutor(Gpu gpu, std::shared_ptr<Memory> device_memory, std::shared_ptr<Memory> pinned_memory);
  ~GpuExecutor();
  GpuExecutor(const GpuExecutor&) = delete;
  GpuExecutor& operator=(const GpuExecutor&) = delete;

  Arena& scratch() { return scratch_; }

  /// Like Place, but the caller writes the items into `host`, before its next call to the executor.
  template <class T>
  Staged<T> Stage(size_t count) {
    const Staged<uint8_t> bytes = StageBytes(count * sizeof(T));
    return {reinterpret_cast<T*>(bytes.host), reinterpret_cast<const T*>(bytes.device)};
  }

  const void* Place(const void* host, size_t size_bytes);
  void Upload(void* to, const void* host, size_t size_bytes);
  /// These two take page-locked memory that must be left alone until the next wait. A download follows all the work
  /// before that wait.
  void UploadPinned(void* to, const void* pinned, size_t size_bytes);
  void DownloadPinned(void* pinned, const void* from, size_t size_bytes);

  void Zero(void* to, size_t size_bytes);
  void Copy(void* to, const void* from, size_t size_bytes);

  template <class Kernel>
  void ForEach(uint32_t count, const Kernel& kernel) {
    if (count == 0) return;
    SendStaged();
    MarkBusy()->Launch(stream_, SingleKernels::KindOf<Kernel>(), &kernel, count);
  }

  template <class Kernel>
  void Defer(uint32_t count, const Kernel& kernel) {
    if (count == 0) return;
    const KernelLaunch<Kernel> launch{kernel, count};
    AddLaunch(BatchedKernels::KindOf<Kernel>(), &launch, sizeof(launch), count);
  }

  void Flush();

  /// Returns where the total will be on the device.
  const uint64_t* Scan(uint32_t* counts, uint32_t count);

  template <class Use>
  void Scan(uint32_t* counts, uint32_t count, Use use) {
    Fetch(Scan(counts, count), 1, [use = std::move(use)](const uint64_t* total) { use(*total); });
  }

  template <class T, class Use>
  void Fetch(const T* from, size_t count, Use use) {
    T* host = pinned_.Allocate<T>(count);
    DownloadPinned(host, from, count * sizeof(T));
    steps_.AfterWait([host, use = std::move(use)] { use(host); });
  }

  template <class Step>
  void Then(Step step) {
    steps_.Then(std::move(step));
  }

  void Fork(const Steps::Step& step) { steps_.Fork(step); }

  /// Gives the GPU all that has been asked for, so that it works while the thread does something else.
  void Send();
  void Settle();
  /// Settles, and waits for any work that the last steps left.
  void Complete();
  void Finish() noexcept;

 private:
  /// A page-locked buffer and its copy in scratch memory, so that many arrays are uploaded at once.
  struct Staging {
    Staged<uint8_t> bytes = {};
    size_t size_bytes = 0;
    size_t used_bytes = 0;
    size_t sent_bytes = 0;
  };

  /// The deferred launches of one kernel type.
  struct Launches {
    std::vector<uint8_t> bytes;
    size_t count = 0;
    uint32_t largest_count = 0;
    const uint8_t* placed = nullptr;
  };

  struct Download {
    void* pinned;
    const void* from;
    size_t size_bytes;
  };

  /// The GPU, for a call that queues work on the stream.
  const Gpu& MarkBusy() {
    is_busy_ = true;
    return gpu_;
  }

  Staged<uint8_t> StageBytes(size_t size_bytes);
  void SendStaged();
  void AddLaunch(size_t kind, const void* launch, size_t size_bytes, uint32_t count);
  void Wait();

  const Gpu gpu_;
  Driver::Stream* const stream_;
  Arena scratch_;
  Arena pinned_;
  Staging staging_;
  std::map<size_t, Launches> deferred_;
  std::vector<Download> downloads_;
  Steps steps_;
  /// Whether the stream has been given work since its last wait.
  bool is_busy_ = false;
};

}  // namespace serrate

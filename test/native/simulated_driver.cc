#include "simulated_driver.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "backend/gpu/kernels.h"
#include "core/scan.h"
#include "device_memory.h"

namespace serrate {
namespace {

/// The largest allocation that a small GPU has room for: one usual slab.
constexpr size_t kSmallBytes = size_t{4} << 20;

struct Counts {
  std::atomic<uint64_t> sent_bytes, received_bytes, launches, waits, allocations, held_bytes;
} counts;

/// The GPU's number plus 1.
thread_local intptr_t current_gpu = 0;
std::atomic<bool> is_torn_down = false;

/// Stands for CUDA's own exit handler, which takes a while too.
void TearDown() {
  is_torn_down = true;
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

[[noreturn]] void Abort(const char* fault) {
  std::fprintf(stderr, "The simulated GPU was misused: %s.\n", fault);
  std::abort();
}

struct Run {
  SimulatedDefect defect;
  uint64_t random;

  /// In blocks, as on a GPU: by a stride that has no factor in common with their count, and mixed within each.
  template <class Kernel>
  void operator()(const Kernel& kernel, uint32_t count) const {
    constexpr uint32_t kBlockIndices = 256;
    const uint64_t blocks = (count - 1) / kBlockIndices + 1;
    uint64_t stride = random % blocks;
    while (std::gcd(stride, blocks) != 1) ++stride;
    for (uint64_t done = 0; done < blocks; ++done) {
      const auto first = static_cast<uint32_t>((done + 1) * stride % blocks * kBlockIndices);
      for (uint32_t at = 0; at < kBlockIndices; ++at) {
        const uint32_t index = first + (at ^ (random >> 32)) % kBlockIndices;
        if (index < count) kernel(index);
      }
    }
    if (defect == SimulatedDefect::kWrongBytes) {
      if constexpr (std::is_same_v<Kernel, NumberKernel>) kernel.numbers[0] += 1;
      if constexpr (std::is_same_v<Kernel, LookupKernel>) kernel.output.Put(0, INT32_MAX);
    }
    if constexpr (std::is_same_v<Kernel, CellSpansKernel>) {
      if (defect == SimulatedDefect::kWrongCells) kernel.ends[count - 1] = kernel.begins[count - 1];
    }
  }
};

using Work = std::function<void(const Run&)>;

template <class Kernel>
Work RunOne(const void* kernel, uint32_t count) {
  counts.sent_bytes += sizeof(Kernel);
  return [copy = *static_cast<const Kernel*>(kernel), count](const Run& run) { run(copy, count); };
}

template <class Kernel>
Work RunMany(const void* launches, uint32_t launch_count) {
  return [=](const Run& run) {
    for (uint32_t at = launch_count; at-- > 0;) {
      const KernelLaunch<Kernel> launch = static_cast<const KernelLaunch<Kernel>*>(launches)[at];
      run(launch.kernel, launch.count);
    }
  };
}

template <class... Kernels>
auto RunOneOf(KernelList<Kernels...> /*list*/, size_t kind) {
  return std::array{&RunOne<Kernels>...}[kind];
}

template <class... Kernels>
auto RunManyOf(KernelList<Kernels...> /*list*/, size_t kind) {
  return std::array{&RunMany<Kernels>...}[kind];
}

class SimulatedDriver final : public Driver {
 public:
  SimulatedDriver(int device, SimulatedDefect defect, uint64_t seed)
      : gpu_(device + 1), defect_(defect), is_lazy_(seed == 0), random_(seed) {
    static const int registered = std::atexit(TearDown);
    (void)registered;
  }

  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is a number, and never followed.
  Context MakeCurrent() override { return reinterpret_cast<Context>(std::exchange(current_gpu, gpu_)); }
  void Restore(Context previous) noexcept override { current_gpu = reinterpret_cast<intptr_t>(previous); }

  void* Allocate(Space space, size_t size_bytes) override {
    const auto lock = Enter();
    if (defect_ == SimulatedDefect::kSmallMemory && space == Space::kDevice && size_bytes > kSmallBytes) {
      throw Error(ErrorCode::kDevice, R"(the simulated GPU is out of memory. Set device to "cpu".)");
    }
    void* allocation = MemoryOf(space).Allocate(size_bytes);
    ++counts.allocations;
    if (space == Space::kDevice) counts.held_bytes += size_bytes;
    return allocation;
  }

  /// Unlike CUDA's, it does not wait for the work that is queued, so nothing can come to rely on that.
  void Free(Space space, void* allocation) noexcept override {
    const auto lock = Enter();
    const size_t size_bytes = MemoryOf(space).Free(allocation);
    if (space == Space::kDevice) counts.held_bytes -= size_bytes;
  }

  /// No other process can open it.
  SharedBuffer Share(void* allocation) override {
    SharedBuffer shared{.bus_id = "simulated"};
    std::memcpy(shared.handle.data(), static_cast<const void*>(&allocation), sizeof(allocation));
    return shared;
  }

  Stream* NewStream() override {
    const auto lock = Enter();
    ++counts.allocations;
    return &queues_.emplace_back();
  }

  void DeleteStream(Stream* stream) noexcept override {
    const auto lock = Enter();
    if (!Of(stream).work.empty()) Abort("a stream was deleted with work queued");
    queues_.remove_if([&](const Queue& queue) { return &queue == stream; });
  }

  void Wait(Stream* stream) override {
    const auto lock = Enter();
    ++counts.waits;
    while (!Of(stream).work.empty()) RunNext(is_lazy_ ? Of(stream) : AnyQueue());
    if (is_torn_down) Abort("it was torn down during a wait");
  }

  void Upload(Stream* stream, void* device, const void* pinned, size_t size_bytes) override {
    counts.sent_bytes += size_bytes;
    Add(
        stream, [=](const Run&) { std::memcpy(device, pinned, size_bytes); }, device, pinned, size_bytes);
  }

  void Download(Stream* stream, void* pinned, const void* device, size_t size_bytes) override {
    counts.received_bytes += size_bytes;
    Add(
        stream, [=](const Run&) { std::memcpy(pinned, device, size_bytes); }, device, pinned, size_bytes);
  }

  void Zero(Stream* stream, void* device, size_t size_bytes) override {
    ++counts.launches;
    Add(
        stream, [=](const Run&) { std::memset(device, 0, size_bytes); }, device, nullptr, size_bytes);
  }

  void Launch(Stream* stream, size_t kind, const void* kernel, uint32_t count) override {
    CountLaunch();
    Add(stream, RunOneOf(SingleKernels{}, kind)(kernel, count));
  }

  void LaunchMany(Stream* stream, size_t kind, const void* launches, uint32_t launch_count,
                  uint32_t /*largest_count*/) override {
    CountLaunch();
    Add(stream, RunManyOf(BatchedKernels{}, kind)(launches, launch_count), launches);
  }

  size_t ScanWorkBytes(const ScanArrays& /*arrays*/) override { return 1; }

  void Scan(Stream* stream, const ScanArrays& arrays, void* /*work*/, size_t /*work_bytes*/) override {
    counts.launches += 2;
    Add(
        stream, [arrays](const Run&) { *arrays.total = ScanOnHost(arrays.counts, arrays.count); }, arrays.counts);
  }

 private:
  struct Queue : Stream {
    std::deque<Work> work;
  };

  static Queue& Of(Stream* stream) { return *static_cast<Queue*>(stream); }
  SimulatedMemory& MemoryOf(Space space) { return space == Space::kDevice ? device_ : pinned_; }

  std::unique_lock<std::mutex> Enter() {
    if (is_torn_down) Abort("it was called after it was torn down");
    if (current_gpu != gpu_) Abort("it was not current");
    return std::unique_lock(mutex_);
  }

  void CountLaunch() const {
    if (defect_ == SimulatedDefect::kFailure) {
      throw Error(ErrorCode::kDevice, R"(the simulated GPU failed a launch. Set device to "cpu".)");
    }
    ++counts.launches;
  }

  /// The work uses that many bytes at each address that is given.
  void Add(Stream* stream, Work work, const void* device = nullptr, const void* pinned = nullptr,
           size_t size_bytes = 1) {
    const auto lock = Enter();
    if (device != nullptr && !device_.Holds(device, size_bytes)) Abort("some bytes are not in its memory");
    if (pinned != nullptr && !pinned_.Holds(pinned, size_bytes)) Abort("some bytes are not page-locked");
    Of(stream).work.push_back(std::move(work));
    while (!is_lazy_ && random_() % 2 == 0) RunNext(AnyQueue());
  }

  Queue& AnyQueue() { return *std::next(queues_.begin(), static_cast<ptrdiff_t>(random_() % queues_.size())); }

  void RunNext(Queue& queue) {
    if (queue.work.empty()) return;
    const DeviceAccess access;
    queue.work.front()({defect_, random_()});
    queue.work.pop_front();
  }

  const intptr_t gpu_;
  const SimulatedDefect defect_;
  const bool is_lazy_;
  std::mutex mutex_;
  std::mt19937_64 random_;
  SimulatedMemory device_{/*is_guarded=*/true};
  SimulatedMemory pinned_{/*is_guarded=*/false};
  std::list<Queue> queues_;
};

}  // namespace

Traffic SimulatedTraffic() {
  return {counts.sent_bytes, counts.received_bytes, counts.launches,
          counts.waits,      counts.allocations,    counts.held_bytes};
}

int CurrentSimulatedGpu() { return static_cast<int>(current_gpu) - 1; }

std::unique_ptr<Driver> MakeSimulatedDriver(int device, SimulatedDefect defect, uint64_t seed) {
  return std::make_unique<SimulatedDriver>(device, defect, seed);
}

}  // namespace serrate

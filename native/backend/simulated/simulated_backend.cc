#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <type_traits>
#include <vector>

#include "backend/backend_over.h"
#include "backend/backends.h"
#include "backend/simulated/device_memory.h"
#include "core/scan.h"

namespace serrate {
namespace {

/// Takes every liberty that the Executor contract gives a GPU: its memory is apart, indices run in shuffled order,
/// and deferred work runs last to first. It shows logic and bounds faults, and no race or stream fault.
class SimulatedExecutor {
 public:
  using Settings = SimulatedDefect;
  static constexpr bool kUsesHostMemory = false;

  SimulatedExecutor(std::shared_ptr<Memory> memory, SimulatedDefect defect)
      : scratch_(std::move(memory)), defect_(defect) {}

  void Begin() {}
  Arena& scratch() { return scratch_; }

  const void* Place(const void* host, size_t size_bytes) {
    void* copy = scratch_.Allocate<uint8_t>(size_bytes);
    Upload(copy, host, size_bytes);
    return copy;
  }

  void Upload(void* to, const void* host, size_t size_bytes) { CopyNow(to, host, size_bytes); }
  void Download(void* host, const void* from, size_t size_bytes) { CopyNow(host, from, size_bytes); }

  void Zero(void* to, size_t size_bytes) {
    const DeviceAccess access;
    std::memset(to, 0, size_bytes);
  }

  void Copy(void* to, const void* from, size_t size_bytes) {
    deferred_.emplace_back([=] { CopyNow(to, from, size_bytes); });
  }

  template <class Kernel>
  void ForEach(uint32_t count, const Kernel& kernel) {
    static_assert(std::is_trivially_copyable_v<Kernel>);
    if (defect_ == SimulatedDefect::kFailure)
      throw Error(ErrorCode::kDevice, R"(the simulated GPU failed a launch. Set device to "cpu".)");
    std::vector<uint32_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    std::shuffle(indices.begin(), indices.end(), random_);
    const DeviceAccess access;
    for (const uint32_t index : indices) kernel(index);
    if (defect_ == SimulatedDefect::kWrongBytes && count > 0) Spoil(kernel);
  }

  template <class Kernel>
  void Defer(uint32_t count, const Kernel& kernel) {
    deferred_.emplace_back([=, this] { ForEach(count, kernel); });
  }

  void Flush() {
    for (; !deferred_.empty(); deferred_.pop_back()) deferred_.back()();
  }

  void Wait() {}

  uint64_t Scan(uint32_t* counts, uint32_t count) {
    const DeviceAccess access;
    return ScanOnHost(counts, count);
  }

  /// No other process can open it.
  static SharedBuffer Share(void* allocation) {
    SharedBuffer shared{.bus_id = "simulated"};
    std::memcpy(shared.handle.data(), static_cast<const void*>(&allocation), sizeof(allocation));
    return shared;
  }

  void Finish() noexcept {
    deferred_.clear();
    scratch_.Reset();
  }

 private:
  template <class Kernel>
  static void Spoil(const Kernel& kernel) {
    if constexpr (std::is_same_v<Kernel, NumberKernel>) kernel.numbers[0] += 1;
    if constexpr (std::is_same_v<Kernel, LookupKernel>) kernel.output.Put(0, INT32_MAX);
  }

  static void CopyNow(void* to, const void* from, size_t size_bytes) {
    const DeviceAccess access;
    if (size_bytes > 0) std::memcpy(to, from, size_bytes);
  }

  Arena scratch_;
  SimulatedDefect defect_;
  std::vector<std::function<void()>> deferred_;
  std::minstd_rand random_;  // NOLINT(cert-msc51-cpp): a failure must repeat.
};

}  // namespace

std::shared_ptr<Backend> MakeSimulatedBackend(SimulatedDefect defect) {
  return std::make_shared<BackendOver<SimulatedExecutor>>(MakeSimulatedMemory(defect == SimulatedDefect::kSmallMemory),
                                                          defect);
}

}  // namespace serrate

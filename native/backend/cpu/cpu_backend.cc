#include <cstring>
#include <memory>
#include <utility>

#include "backend/backend_over.h"
#include "backend/backends.h"
#include "backend/cpu/twins.h"
#include "core/scan.h"

namespace serrate {
namespace {

/// The copy tells the compiler that the kernel's stores cannot change the kernel.
template <class Kernel>
void RunShared(uint32_t count, const Kernel& shared) {
  const Kernel kernel = shared;
  uint32_t index = 0;
  if constexpr (requires { kernel.Prefetch(index); }) {
    for (; index + kPrefetchRows < count; ++index) {
      kernel.Prefetch(index + kPrefetchRows);
      kernel(index);
    }
  }
  for (; index < count; ++index) kernel(index);
}

/// Runs each kernel at once on the calling thread. Threads come from the pipeline, a block each.
class CpuExecutor {
 public:
  using Settings = InstructionSet;
  static constexpr bool kUsesHostMemory = true;

  CpuExecutor(std::shared_ptr<Memory> memory, InstructionSet instruction_set)
      : scratch_(std::move(memory)), instruction_set_(instruction_set) {}

  void Begin() {}
  Arena& scratch() { return scratch_; }
  const void* Place(const void* host, size_t /*size_bytes*/) { return host; }
  void Upload(void* to, const void* host, size_t size_bytes) { Copy(to, host, size_bytes); }
  void Download(void* host, const void* from, size_t size_bytes) { Copy(host, from, size_bytes); }
  void Zero(void* to, size_t size_bytes) { std::memset(to, 0, size_bytes); }
  void Copy(void* to, const void* from, size_t size_bytes) {
    if (size_bytes > 0) std::memcpy(to, from, size_bytes);
  }

  template <class Kernel>
  void ForEach(uint32_t count, const Kernel& kernel) {
    if constexpr (requires { RunAvx2Twin(count, kernel); }) {
      if (instruction_set_ == InstructionSet::kAvx2 && RunAvx2Twin(count, kernel)) return;
    }
    RunShared(count, kernel);
  }

  template <class Kernel>
  void Defer(uint32_t count, const Kernel& kernel) {
    ForEach(count, kernel);
  }

  void Flush() {}
  void Wait() {}
  uint64_t Scan(uint32_t* counts, uint32_t count) { return ScanOnHost(counts, count); }
  void Finish() noexcept { scratch_.Reset(); }

 private:
  Arena scratch_;
  [[maybe_unused]] InstructionSet instruction_set_;
};

}  // namespace

std::shared_ptr<Backend> MakeCpuBackend(InstructionSet instruction_set) {
  return std::make_shared<BackendOver<CpuExecutor>>(MakeHostMemory(), instruction_set);
}

}  // namespace serrate

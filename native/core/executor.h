#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "core/arena.h"
#include "core/column.h"
#include "core/error.h"

namespace serrate {

/// A kernel that reads at random may also have a host function Prefetch(index), which the CPU calls ahead. It must be
/// always_inline, or GCC takes it for a pure function and drops the call.
struct ExampleKernel {
  SERRATE_HOST_DEVICE void operator()(uint32_t /*index*/) const {}
};

/// All that an operator may ask of a processor. One thread uses an executor at a time. The host never dereferences
/// what an executor allocates, and a kernel never dereferences anything else.
///
/// Only Settle waits. What needs a kernel's result is given as a step, which the CPU runs at once and a GPU after its
/// next wait, so that all of a block's features share that wait. What a step borrows must last until Settle.
template <class E>
concept Executor = requires(E executor, void* to, const void* from, size_t size_bytes, uint32_t* counts, uint32_t n,
                            void (*step)(), void (*use_total)(uint64_t), void (*use)(const uint32_t*)) {
  /// True where kernels run on host memory, so that nothing need be copied in or out.
  { E::kUsesHostMemory } -> std::convertible_to<bool>;
  /// Memory that lasts until Finish.
  { executor.scratch() } -> std::same_as<Arena&>;
  /// Host bytes as kernels can read them, until Finish. With host memory they are not copied.
  { executor.Place(from, size_bytes) } -> std::same_as<const void*>;
  /// Copies from the host, for what outlives Finish. The host's bytes may change afterwards.
  executor.Upload(to, from, size_bytes);
  executor.Zero(to, size_bytes);
  /// Calls the kernel once for each index below n, in any order, after all earlier work but deferred work.
  executor.ForEach(n, ExampleKernel{});
  /// The same at any time up to Flush or the next wait, so that kernels of one type can share a launch.
  executor.Defer(n, ExampleKernel{});
  /// A deferred copy within the executor's memory.
  executor.Copy(to, from, size_bytes);
  executor.Flush();

  /// Turns n counts into n + 1 offsets in place, as ForEach would. The step gets the total, which may exceed what the
  /// offsets hold.
  executor.Scan(counts, n, use_total);
  /// The step gets n items on the host, as all earlier work leaves them. Later work must not change them. The steps of
  /// scans and fetches that are asked for together run in that order.
  executor.Fetch(counts, n, use);
  /// Runs a step after the steps given so far, and after those that they give.
  executor.Then(step);
  /// Runs a step now. Within it, Then follows only what it has given itself.
  executor.Fork(step);
  /// Waits as often as it takes to run every step, and throws if any work failed. A step must not call it.
  executor.Settle();
  /// Waits for the work that was started, forgets the rest and frees scratch memory.
  { executor.Finish() } noexcept;
};

template <class T, Executor E>
T* Scratch(E& executor, size_t count) {
  return executor.scratch().template Allocate<T>(count);
}

template <class T, Executor E>
const T* Place(E& executor, const T* host, size_t count) {
  return host == nullptr ? nullptr : static_cast<const T*>(executor.Place(host, count * sizeof(T)));
}

/// A zeroed byte that any number of kernel calls may set to 1.
template <Executor E>
uint8_t* NewFlag(E& executor) {
  auto* flag = Scratch<uint8_t>(executor, 1);
  executor.Zero(flag, 1);
  return flag;
}

struct TooManyItems : Error {
  explicit TooManyItems(uint64_t count)
      : Error(ErrorCode::kLimit, std::to_string(count) +
                                     " values are more than int32 offsets can address. Use smaller batches, or "
                                     "shorten the rows with \"maxLength\".") {}
};

inline uint32_t CheckItemCount(uint64_t count) {
  if (count > kMaxItems) throw TooManyItems(count);
  return static_cast<uint32_t>(count);
}

/// Scan, refusing a total that int32 offsets cannot hold.
template <Executor E, class Use>
void ScanItems(E& executor, uint32_t* counts, uint32_t count, Use use) {
  executor.Scan(counts, count, [use](uint64_t total) { use(CheckItemCount(total)); });
}

}  // namespace serrate

#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "core/arena.h"
#include "core/column.h"
#include "core/error.h"

namespace serrate {

/// One that reads at random may also have a host function Prefetch(index), which the CPU calls ahead. It must be
/// always_inline, or GCC takes it for a pure function and drops the call.
struct ExampleKernel {
  SERRATE_HOST_DEVICE void operator()(uint32_t /*index*/) const {}
};

/// All that an operator may ask of a processor. One thread uses an executor at a time. The host never dereferences
/// what an executor allocates, and a kernel never dereferences anything else.
template <class E>
concept Executor = requires(E executor, void* to, const void* from, size_t size_bytes, uint32_t* counts, uint32_t n) {
  /// True where kernels run on host memory, so that nothing need be copied in or out.
  { E::kUsesHostMemory } -> std::convertible_to<bool>;
  /// Readies the calling thread, until Finish.
  executor.Begin();
  /// Memory that lasts until Finish.
  { executor.scratch() } -> std::same_as<Arena&>;
  /// Host bytes as kernels can read them, until Finish. With host memory they are not copied.
  { executor.Place(from, size_bytes) } -> std::same_as<const void*>;
  /// Copies from the host at once, for what outlives Finish.
  executor.Upload(to, from, size_bytes);
  /// Waits for all work but deferred work, and throws if any failed.
  executor.Wait();
  /// Waits, then copies to the host.
  executor.Download(to, from, size_bytes);
  executor.Zero(to, size_bytes);
  /// Calls the kernel once for each index below n, in any order, after all earlier work but deferred work.
  executor.ForEach(n, ExampleKernel{});
  /// The same at any time up to Flush, so that kernels of one type can share a launch.
  executor.Defer(n, ExampleKernel{});
  /// A deferred copy within the executor's memory.
  executor.Copy(to, from, size_bytes);
  executor.Flush();
  /// Turns n counts into n + 1 offsets in place, and returns the total, which may exceed what the offsets hold.
  { executor.Scan(counts, n) } -> std::same_as<uint64_t>;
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

template <class T, Executor E>
T Read(E& executor, const T* at) {
  T value;
  executor.Download(&value, at, sizeof(T));
  return value;
}

inline uint32_t CheckItemCount(uint64_t count) {
  if (count > kMaxItems) {
    throw Error(ErrorCode::kLimit, std::to_string(count) +
                                       " values are more than int32 offsets can address. Use smaller batches, or "
                                       "shorten the rows with \"maxLength\".");
  }
  return static_cast<uint32_t>(count);
}

/// Scan, refusing a total that int32 offsets cannot hold.
template <Executor E>
uint32_t ScanItems(E& executor, uint32_t* counts, uint32_t count) {
  return CheckItemCount(executor.Scan(counts, count));
}

}  // namespace serrate

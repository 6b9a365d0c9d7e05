#include "backend/gpu/gpu.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

namespace serrate {
namespace {

/// A block of Criteo rows takes a few slabs of this size.
constexpr size_t kSlabBytes = kAllocatesExactly ? 0 : size_t{4} << 20;

struct ExitGate {
  std::atomic<bool> is_closed = false;
  std::shared_mutex calls;
};

/// Never destroyed, as threads wait at it until the process has gone.
ExitGate& TheGate() {
  static ExitGate* const gate = new ExitGate();
  return *gate;
}

void CloseGate() {
  if (!TheGate().is_closed.exchange(true)) TheGate().calls.lock();
}

void CloseGateAtExit() { std::atexit(CloseGate); }

/// The flag comes first, or a stream of new calls could keep the exit waiting.
std::shared_lock<std::shared_mutex> PassGate() {
  while (TheGate().is_closed) std::this_thread::sleep_for(std::chrono::hours(1));
  return std::shared_lock(TheGate().calls);
}

}  // namespace

// Exit handlers run last to first, and CUDA registers its own as it starts. So ours is registered before the first
// call, to cover that call, and again after it.
Gpu::Gpu(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) { CloseGateAtExit(); }

Gpu::Call::Call(Driver& driver, std::once_flag& first_call)
    : before_exit_(PassGate()), driver_(driver), previous_(driver.MakeCurrent()) {
  std::call_once(first_call, CloseGateAtExit);
}

std::shared_ptr<Memory> Gpu::NewMemory(Driver::Space space, size_t max_idle_bytes) const {
  return std::make_shared<Memory>(Memory::Source{
      .allocate = [gpu = *this, space](size_t size_bytes) { return gpu->Allocate(space, size_bytes); },
      .free = [gpu = *this, space](void* slab,
                                   size_t) { gpu.IgnoreErrors([&](const Gpu& own) { own->Free(space, slab); }); },
      .slab_bytes = kSlabBytes,
      .max_idle_bytes = max_idle_bytes,
      // Reusing a larger slab beats allocating, which takes as long as encoding a block.
      .most_oversize = 2,
  });
}

}  // namespace serrate

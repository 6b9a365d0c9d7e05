#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>

#include "backend/gpu/driver.h"
#include "core/memory.h"

namespace serrate {

/// The only way to a driver. For the length of each call through `->` it makes the GPU current on the calling thread,
/// and holds up the process's exit. Once that has begun, a thread that calls is stopped for good, so that none is
/// inside CUDA while it is torn down.
class Gpu {
 public:
  class Call {
   public:
    Call(Driver& driver, std::once_flag& first_call);
    ~Call() { driver_.Restore(previous_); }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    Driver* operator->() const { return &driver_; }

   private:
    std::shared_lock<std::shared_mutex> before_exit_;
    Driver& driver_;
    Driver::Context previous_;
  };

  /// The first call starts the GPU, which takes a while.
  explicit Gpu(std::unique_ptr<Driver> driver);

  Call operator->() const { return {*driver_, *first_call_}; }

  /// For destructors. A GPU that has failed has already lost what it held, so there is nothing to report.
  template <class Action>
  void IgnoreErrors(const Action& action) const noexcept {
    try {
      action(*this);
    } catch (const std::exception&) {
      return;
    }
  }

  /// A pool of slabs, each of which is one whole allocation.
  std::shared_ptr<Memory> NewMemory(Driver::Space space, size_t max_idle_bytes) const;

 private:
  std::shared_ptr<Driver> driver_;
  std::shared_ptr<std::once_flag> first_call_ = std::make_shared<std::once_flag>();
};

}  // namespace serrate

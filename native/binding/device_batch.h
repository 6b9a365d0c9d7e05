#pragma once

#include <napi.h>

#include <list>
#include <memory>

#include "backend/gpu/gpu_backend.h"

namespace serrate {

/// A batch's buffer that JavaScript holds, and the backend that can read it, which may outlive its encoder. The
/// garbage collector is told of its size. It is used on the JavaScript thread alone.
class DeviceBatch {
 public:
  DeviceBatch(Napi::Env env, std::shared_ptr<GpuBackend> backend, std::shared_ptr<Slab> buffer);
  ~DeviceBatch() { Free(); }
  DeviceBatch(const DeviceBatch&) = delete;
  DeviceBatch& operator=(const DeviceBatch&) = delete;

  GpuBackend& backend() const { return *backend_; }
  const Slab& buffer() const { return *buffer_; }
  /// A later batch then overwrites the memory.
  void Free();

 private:
  napi_env env_;
  std::shared_ptr<GpuBackend> backend_;
  std::shared_ptr<Slab> buffer_;
};

/// Frees the batches whose handles have been collected. Their finalizers would do so only once the event loop turns,
/// which a loop of synchronous calls never lets it.
class DroppedBatches {
 public:
  void Watch(const Napi::Value& handle, const std::shared_ptr<DeviceBatch>& batch);
  void Clear() { watched_.clear(); }

 private:
  struct Watched {
    Napi::Reference<Napi::Value> handle;
    std::weak_ptr<DeviceBatch> batch;
  };

  std::list<Watched> watched_;
  size_t next_sweep_ = 0;
};

/// With the numbers of its layout, as lib/addon/devices.ts declares a DeviceResult.
Napi::Value DeviceBatchToJs(Napi::Env env, const std::shared_ptr<Backend>& backend, std::shared_ptr<Slab> buffer,
                            const Napi::Value& layout);

}  // namespace serrate

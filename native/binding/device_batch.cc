#include "binding/device_batch.h"

#include <utility>

#include "binding/environment.h"
#include "binding/handle.h"

namespace serrate {

DeviceBatch::DeviceBatch(Napi::Env env, std::shared_ptr<GpuBackend> backend, std::shared_ptr<Slab> buffer)
    : env_(env), backend_(std::move(backend)), buffer_(std::move(buffer)) {
  int64_t total_bytes = 0;
  napi_adjust_external_memory(env_, static_cast<int64_t>(buffer_->size_bytes()), &total_bytes);
}

void DeviceBatch::Free() {
  if (!buffer_) return;
  int64_t total_bytes = 0;
  napi_adjust_external_memory(env_, -static_cast<int64_t>(buffer_->size_bytes()), &total_bytes);
  buffer_.reset();
  backend_.reset();
}

void DroppedBatches::Watch(const Napi::Value& handle, const std::shared_ptr<DeviceBatch>& batch) {
  watched_.push_back({Napi::Weak(handle), batch});
  if (watched_.size() < next_sweep_) return;
  watched_.remove_if([](const Watched& watched) {
    const std::shared_ptr<DeviceBatch> held = watched.batch.lock();
    if (held && !watched.handle.Value().IsEmpty()) return false;
    if (held) held->Free();
    return true;
  });
  // Seldom enough that a program which holds many batches does not pay for each of them again and again.
  next_sweep_ = watched_.size() + watched_.size() / 8;
}

Napi::Value DeviceBatchToJs(Napi::Env env, const std::shared_ptr<Backend>& backend, std::shared_ptr<Slab> buffer,
                            const Napi::Value& layout) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("layout", layout);
  result.Set("pointer", Napi::BigInt::New(env, uint64_t{reinterpret_cast<uintptr_t>(buffer->data())}));
  const auto batch =
      std::make_shared<DeviceBatch>(env, std::static_pointer_cast<GpuBackend>(backend), std::move(buffer));
  const Napi::Value handle = Wrap(env, batch);
  Environment::Of(env).dropped_batches().Watch(handle, batch);
  result.Set("memory", handle);
  return result;
}

}  // namespace serrate

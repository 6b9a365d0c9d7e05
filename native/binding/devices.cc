#include "backend/backends.h"
#include "binding/device_batch.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/read_arrow.h"
#include "input/arrow_import.h"
#include "pipeline/engine.h"

namespace serrate {
namespace {

Napi::Value Download(const Napi::CallbackInfo& call) {
  const auto batch = Unwrap<DeviceBatch>(call[0]);
  const uint64_t first_byte = CountIn(call[1]);
  const std::span<uint8_t> host = BytesIn(call[2]);
  if (first_byte + host.size() > batch->buffer->size_bytes()) {
    throw Napi::RangeError::New(call.Env(), "past the buffer");
  }
  batch->backend->Download(batch->buffer->data() + first_byte, host);
  return call.Env().Undefined();
}

Napi::Value Share(const Napi::CallbackInfo& call) {
  const auto batch = Unwrap<DeviceBatch>(call[0]);
  const SharedBuffer shared = batch->backend->Share(*batch->buffer);
  Napi::Object result = Napi::Object::New(call.Env());
  result.Set("handle", ToTypedArray(call.Env(), std::vector(shared.handle.begin(), shared.handle.end())));
  result.Set("busId", shared.bus_id);
  return result;
}

Napi::Value TimeKernels(const Napi::CallbackInfo& call) {
  const Runner runner = Unwrap<Engine>(call[0])->main;
  const ArrowBatch batch = ArrowBatchReader().Read(call[1]);
  Arena arena(MakeHostMemory());
  const Chunk chunk = ImportRows(batch, 0, batch.rows, arena);
  return Napi::Number::New(call.Env(), runner.backend->TimeKernels(*runner.program, chunk, IndexIn(call[2])));
}

Napi::Value TimeUploads(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(),
                           TimeCudaUploads(static_cast<int>(IndexIn(call[0])), CountIn(call[1]), IndexIn(call[2])));
}

}  // namespace

Napi::Value DeviceBatchToJs(Napi::Env env, DeviceBatch batch, const Napi::Value& layout) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("layout", layout);
  result.Set("pointer", Napi::BigInt::New(env, uint64_t{reinterpret_cast<uintptr_t>(batch.buffer->data())}));
  result.Set("memory", Wrap(env, std::make_shared<DeviceBatch>(std::move(batch))));
  return result;
}

void ExportDevices(Napi::Object& exports) {
  Export<Download>(exports, "download");
  Export<Share>(exports, "share");
  Export<TimeKernels>(exports, "timeKernels");
  Export<TimeUploads>(exports, "timeUploads");
}

}  // namespace serrate

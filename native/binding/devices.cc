#include "binding/device_batch.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/read_arrow.h"
#include "formats/arrow/arrow_import.h"
#include "pipeline/engine.h"

namespace serrate {
namespace {

Napi::Value Download(const Napi::CallbackInfo& call) {
  const auto batch = Unwrap<DeviceBatch>(call[0]);
  const uint64_t first_byte = CountIn(call[1]);
  const std::span<uint8_t> host = BytesIn(call[2]);
  if (first_byte + host.size() > batch->buffer().size_bytes()) {
    throw Napi::RangeError::New(call.Env(), "past the buffer");
  }
  batch->backend().Download(batch->buffer().data() + first_byte, host);
  return call.Env().Undefined();
}

Napi::Value Share(const Napi::CallbackInfo& call) {
  const auto batch = Unwrap<DeviceBatch>(call[0]);
  const SharedBuffer shared = batch->backend().Share(batch->buffer());
  Napi::Object result = Napi::Object::New(call.Env());
  result.Set("handle", ToTypedArray(call.Env(), std::vector(shared.handle.begin(), shared.handle.end())));
  result.Set("busId", shared.bus_id);
  return result;
}

std::shared_ptr<GpuBackend> GpuIn(const Napi::Value& handle) {
  return std::static_pointer_cast<GpuBackend>(Unwrap<Backend>(handle));
}

Napi::Value FindsCells(const Napi::CallbackInfo& call) {
  return Napi::Boolean::New(call.Env(), GpuIn(call[0])->PassesCellCheck());
}

Napi::Value FreeIdleMemory(const Napi::CallbackInfo& call) {
  GpuIn(call[0])->FreeIdleMemory();
  return call.Env().Undefined();
}

Napi::Value TimeKernels(const Napi::CallbackInfo& call) {
  const auto engine = Unwrap<Engine>(call[0]);
  const ArrowBatch batch = ArrowBatchReader().Read(call[1]);
  Arena arena(MakeHostMemory());
  const Chunk chunk = ImportRows(batch, 0, batch.rows, arena);
  return Napi::Number::New(call.Env(), engine->gpu()->TimeKernels(*engine->main.program, chunk, IndexIn(call[2])));
}

Napi::Value TimeUploads(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(), GpuIn(call[0])->TimeUploads(CountIn(call[1]), IndexIn(call[2])));
}

}  // namespace

void ExportDevices(Napi::Object& exports) {
  Export<Download>(exports, "download");
  Export<Share>(exports, "share");
  Export<FindsCells>(exports, "passesCellCheck");
  Export<FreeIdleMemory>(exports, "freeIdleMemory");
  Export<TimeKernels>(exports, "timeKernels");
  Export<TimeUploads>(exports, "timeUploads");
}

}  // namespace serrate

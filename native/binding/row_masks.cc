#include "pipeline/row_masks.h"

#include "binding/exports.h"

namespace serrate {
namespace {

Napi::Value Mask(const Napi::CallbackInfo& call) {
  return ToTypedArray(call.Env(), MaskOf(ItemsIn<uint32_t>(call[0]), CountIn(call[1])));
}

Napi::Value Renumber(const Napi::CallbackInfo& call) {
  return ToTypedArray(call.Env(), RenumberKept(ItemsIn<uint32_t>(call[0]), CountIn(call[1])));
}

Napi::Value Span(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(), static_cast<double>(SpanOfKept(BytesIn(call[0]), CountIn(call[1]))));
}

Napi::Value Combine(const Napi::CallbackInfo& call) {
  const std::span<const uint8_t> second = BytesIn(call[1]);
  Napi::Object result = Napi::Object::New(call.Env());
  result.Set("mask", ToTypedArray(call.Env(), CombineMasks(BytesIn(call[0]), second)));
  result.Set("droppedRows", static_cast<double>(std::count(second.begin(), second.end(), 0)));
  return result;
}

}  // namespace

void ExportRowMasks(Napi::Object& exports) {
  Export<Mask>(exports, "maskOf");
  Export<Renumber>(exports, "renumberKept");
  Export<Span>(exports, "spanOfKept");
  Export<Combine>(exports, "combineMasks");
}

}  // namespace serrate

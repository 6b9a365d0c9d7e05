#include "formats/criteo_sample.h"

#include "binding/exports.h"
#include "binding/handle.h"

namespace serrate {
namespace {

Napi::Value NewSample(const Napi::CallbackInfo& call) {
  const Fields fields(call[0]);
  const int64_t seed = fields["seed"].As<Napi::Number>().Int64Value();
  return Wrap(call.Env(),
              std::make_shared<CriteoSample>(seed, fields.Count("rows"), ListIn(fields["tableTails"], NumberIn)));
}

Napi::Value WriteSample(const Napi::CallbackInfo& call) {
  const std::span<uint8_t> bytes = BytesIn(call[1]);
  const size_t size_bytes = Unwrap<CriteoSample>(call[0])->Write({reinterpret_cast<char*>(bytes.data()), bytes.size()});
  return Napi::Number::New(call.Env(), static_cast<double>(size_bytes));
}

}  // namespace

void ExportCriteoSample(Napi::Object& exports) {
  Export<NewSample>(exports, "newCriteoSample");
  Export<WriteSample>(exports, "writeCriteoSample");
}

}  // namespace serrate

#include <napi.h>

#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/pins.h"

namespace serrate {
namespace {

Napi::Value Drop(const Napi::CallbackInfo& call) {
  call[0].As<Napi::External<Handle>>().Data()->object.reset();
  return call.Env().Undefined();
}

Napi::Value CanBorrow(const Napi::CallbackInfo& call) { return Napi::Boolean::New(call.Env(), CanPin()); }

Napi::Object Init(Napi::Env env, Napi::Object exports) {
  Environment::Start(env);
  Export<Drop>(exports, "drop");
  Export<CanBorrow>(exports, "canBorrow");
  ExportBackends(exports);
  ExportVocabularies(exports);
  ExportSplits(exports);
  ExportBatches(exports);
  ExportCatalogs(exports);
  ExportRecords(exports);
  ExportCounts(exports);
  ExportDevices(exports);
  ExportDrafts(exports);
  ExportFit(exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(serrate, Init)

}  // namespace serrate

#include "backend/backends.h"

#include "backend/gpu/gpu_backend.h"
#include "backend/simulated/simulated_driver.h"
#include "binding/exports.h"
#include "binding/handle.h"

namespace serrate {
namespace {

Napi::Value HasAvx2(const Napi::CallbackInfo& call) {
  return Napi::Boolean::New(call.Env(), BestInstructionSet() == InstructionSet::kAvx2);
}

Napi::Value Survey(const Napi::CallbackInfo& call) {
  const Napi::Env env = call.Env();
  const CudaSurvey survey = SurveyCuda();
  Napi::Object result = Napi::Object::New(env);
  result.Set("built", survey.is_built);
  result.Set("devices", ToArray(env, survey.devices, [&](const GpuInfo& gpu) {
               Napi::Object device = Napi::Object::New(env);
               device.Set("index", static_cast<double>(&gpu - survey.devices.data()));
               device.Set("name", gpu.name);
               device.Set("memoryBytes", static_cast<double>(gpu.memory_bytes));
               return device;
             }));
  if (!survey.problem.empty()) result.Set("problem", survey.problem);
  return result;
}

Napi::Value OpenBackend(const Napi::CallbackInfo& call) {
  const Fields fields(call[0]);
  const std::string kind = fields.Text("kind");
  if (kind == "cpu") return Wrap(call.Env(), MakeCpuBackend(InstructionSetIn(fields)));
  const auto device = static_cast<int>(fields.Index("index"));
  if (kind == "cuda") return Wrap<Backend>(call.Env(), std::make_shared<GpuBackend>(MakeCudaDriver(device)));
  const auto defect =
      fields.Choice<SimulatedDefect>("kind", {"simulated", "mismatching", "misreading", "failing", "small"});
  return Wrap<Backend>(call.Env(),
                       std::make_shared<GpuBackend>(MakeSimulatedDriver(device, defect, fields.Count("seed"))));
}

}  // namespace

void ExportBackends(Napi::Object& exports) {
  Export<HasAvx2>(exports, "hasAvx2");
  Export<Survey>(exports, "surveyCuda");
  Export<OpenBackend>(exports, "openBackend");
}

}  // namespace serrate

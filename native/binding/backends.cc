#include "backend/backends.h"

#include "backend/simulated/simulated_driver.h"
#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/read_plan.h"
#include "core/thread_pool.h"
#include "pipeline/engine.h"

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

Napi::Value LoadTables(const Napi::CallbackInfo& call) {
  const uint32_t threads = IndexIn(call[2]);
  const auto work = [backend = Unwrap<Backend>(call[0]), vocabularies = ListIn(call[1], Unwrap<Vocabulary>), threads,
                     catalog = call[3].IsUndefined() ? nullptr : Unwrap<Catalog>(call[3])] {
    ParallelFor(threads, vocabularies.size(), [&](size_t index) {
      try {
        vocabularies[index]->View(backend->uploader().For(vocabularies[index]));
      } catch (Error& error) {
        error.input = static_cast<uint32_t>(index);
        throw;
      }
    });
    if (catalog) catalog->View(backend->uploader().For(catalog));
    return nullptr;
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), threads, work);
}

Napi::Value Compile(const Napi::CallbackInfo& call) {
  const auto plan = std::make_shared<const Plan>(PlanIn(call[0], call[3]));
  const auto main = Unwrap<Backend>(call[1]);
  const auto cpu = Unwrap<Backend>(call[2]);
  const Runner on_cpu{cpu, cpu->Compile(plan)};
  return Wrap(call.Env(),
              std::make_shared<Engine>(Engine{main == cpu ? on_cpu : Runner{main, main->Compile(plan)}, on_cpu}));
}

}  // namespace

void ExportBackends(Napi::Object& exports) {
  Export<HasAvx2>(exports, "hasAvx2");
  Export<Survey>(exports, "surveyCuda");
  Export<OpenBackend>(exports, "openBackend");
  Export<LoadTables>(exports, "loadTables");
  Export<Compile>(exports, "compile");
}

}  // namespace serrate

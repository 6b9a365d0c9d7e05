#include "fit/fit.h"

#include "binding/exports.h"
#include "binding/open_pipeline.h"
#include "pipeline/fit_sink.h"

namespace serrate {
namespace {

std::shared_ptr<Fit> FitIn(const Fields& options) {
  auto fit = std::make_shared<Fit>(Fit::Options{options.Index("vocabularies"), options.Index("threads"),
                                                InstructionSetIn(options), options.Count("memoryLimit", UINT64_MAX),
                                                options.Text("spillFolder")});
  *fit->tally = ListIn(options["features"], [&](const Napi::Value& value) {
    const Fields fields(value);
    auto tally = std::make_unique<FeatureTally>();
    tally->missing.resize(fields.Index("width", 1));
    tally->needs_range = fields.Flag("needsRange");
    tally->needs_rounded_range = fields.Flag("needsRoundedRange");
    tally->needs_match = fields.Flag("needsMatch");
    if (fields.Flag("needsMoments")) tally->moments = std::make_unique<Moments>();
    if (fields.Flag("needsClippedMoments")) tally->clipped_moments = std::make_unique<Moments>();
    if (fields.Flag("needsHistogram")) tally->histogram = std::make_unique<Histogram>();
    if (fields.Has("vocabulary")) tally->counts = fit->counts.at(fields.Index("vocabulary"));
    return tally;
  });
  return fit;
}

Napi::Value HistogramToJs(Napi::Env env, const Histogram& histogram) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("bins", ToTypedArray(env, histogram.Export()));
  result.Set("droppedBits", histogram.dropped_bits());
  return result;
}

Napi::Value TallyToJs(Napi::Env env, const FeatureTally& tally) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("values", static_cast<double>(tally.values));
  result.Set("emptyLists", static_cast<double>(tally.empty_lists));
  result.Set("missing", ToArray(env, tally.missing, [&](uint64_t count) { return static_cast<double>(count); }));
  result.Set("min", tally.min);
  result.Set("max", tally.max);
  if (tally.needs_match) result.Set("hasMatch", tally.has_match.load());
  if (tally.moments) result.Set("moments", ToTypedArray(env, tally.moments->Export()));
  if (tally.clipped_moments) result.Set("clippedMoments", ToTypedArray(env, tally.clipped_moments->Export()));
  if (tally.histogram) result.Set("histogram", HistogramToJs(env, *tally.histogram));
  return result;
}

Napi::Value OpenFitter(const Napi::CallbackInfo& call) {
  const Napi::Env env = call.Env();
  const Fields options(call[1]);
  const std::shared_ptr<Fit> fit = FitIn(options);
  const auto opened = Environment::Of(env).OpenPromise(env, env.Undefined(), /*is_awaited=*/true);
  const auto on_done = [reply = opened.reply, tally = fit->tally](const std::optional<Error>& failure) {
    if (failure) return reply->Reject(*failure);
    reply->Resolve([tally](Napi::Env later) {
      return ToArray(later, *tally, [&](const auto& feature) { return TallyToJs(later, *feature); });
    });
  };
  Napi::Object result = Napi::Object::New(env);
  result.Set("pipeline", OpenPipeline(env, options,
                                      std::make_unique<FitSink>(*Unwrap<Engine>(call[0]), InstructionSetIn(options),
                                                                fit->tally, on_done)));
  result.Set("fit", Wrap(env, fit));
  result.Set("tallies", opened.promise);
  return result;
}

Napi::Value NewFit(const Napi::CallbackInfo& call) { return Wrap(call.Env(), FitIn(Fields(call[0]))); }

Napi::Value MergeHistograms(const Napi::CallbackInfo& call) {
  Histogram merged;
  for (const Fields& part : ListIn(call[0], [](const Napi::Value& value) { return Fields(value); })) {
    merged.Merge(ItemsIn<double>(part["bins"]), static_cast<int>(part.Index("droppedBits")));
  }
  return HistogramToJs(call.Env(), merged);
}

}  // namespace

void ExportFit(Napi::Object& exports) {
  Export<OpenFitter>(exports, "openFitter");
  Export<NewFit>(exports, "newFit");
  Export<MergeHistograms>(exports, "mergeHistograms");
}

}  // namespace serrate

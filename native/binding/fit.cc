#include "fit/fit.h"

#include "binding/exports.h"
#include "binding/open_pipeline.h"
#include "binding/read_params.h"
#include "fit/id_sketch.h"
#include "fit/key_sums.h"
#include "fit/statistics.h"
#include "pipeline/fit_sink.h"

namespace serrate {
namespace {

std::shared_ptr<Fit> FitIn(const Fields& options) {
  return std::make_shared<Fit>(Fit::Options{options.Index("vocabularies"), options.Index("threads"),
                                            InstructionSetIn(options), options.Count("memoryLimit", UINT64_MAX),
                                            options.Text("spillFolder")});
}

std::unique_ptr<Tally> NewTally(const Fields& fields, const Program& program, const Fit& fit) {
  auto tally = std::make_unique<Tally>();
  tally->node = program.plan().outputs.at(fields.Index("output")).value - program.plan().input_count;
  if (fields.Has("sums")) tally->sums = Unwrap<KeySums>(fields["sums"]);
  tally->needs_match = fields.Flag("needsMatch");
  if (fields.Has("vocabulary")) tally->counts = fit.counts.at(fields.Index("vocabulary"));
  if (fields.Has("unknownKeys")) tally->unknown_counts = fit.counts.at(fields.Index("unknownKeys"));
  tally->known_ids = fields.Count("knownIds", UINT64_MAX);
  const Params& op = program.plan().nodes[tally->node].op;
  tally->first_id = static_cast<int64_t>(op.Number("firstId", 0));
  tally->shares_unknown_id = op.Flag("sharesUnknownId");
  tally->Prepare(program.OperatorOf(tally->node), fields.Flag("needsStatistics"));
  return tally;
}

ExportedTally TallyIn(const Napi::Value& value) {
  const Fields fields(value);
  ExportedTally tally{fields.Count("values"), ListIn(fields["missing"], CountIn), fields.Number("min"),
                      fields.Number("max")};
  if (fields.Has("moments")) tally.moments = CopyOf<uint64_t>(fields["moments"]);
  if (fields.Has("clippedMoments")) tally.clipped_moments = CopyOf<uint64_t>(fields["clippedMoments"]);
  if (!fields.Has("histogram")) return tally;
  const Fields histogram(fields["histogram"]);
  tally.bins = CopyOf<double>(histogram["bins"]);
  tally.dropped_bits = static_cast<int>(histogram.Index("droppedBits"));
  return tally;
}

Napi::Value HistogramToJs(Napi::Env env, const Histogram& histogram) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("bins", ToTypedArray(env, histogram.Export()));
  result.Set("droppedBits", histogram.dropped_bits());
  return result;
}

Napi::Value SketchToJs(Napi::Env env, const Sketch& sketch, uint64_t unknown) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("droppedBits", sketch.dropped_bits());
  result.Set("bins", sketch.Export());
  if (unknown > 0) result.Set("unknown", static_cast<double>(unknown));
  return result;
}

Napi::Value TallyToJs(Napi::Env env, const Tally& tally) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("values", static_cast<double>(tally.values));
  result.Set("emptyLists", static_cast<double>(tally.empty_lists));
  result.Set("missing", ToArray(env, tally.missing, [&](uint64_t count) { return static_cast<double>(count); }));
  result.Set("min", tally.min);
  result.Set("max", tally.max);
  if (tally.needs_match) result.Set("hasMatch", tally.has_match.load());
  if (tally.sketch) result.Set("sketch", SketchToJs(env, *tally.sketch, tally.unknown));
  if (tally.unknown_counts) result.Set("unknownFills", static_cast<double>(tally.unknown_fills));
  if (tally.moments) result.Set("moments", ToTypedArray(env, tally.moments->Export()));
  if (tally.clipped_moments) result.Set("clippedMoments", ToTypedArray(env, tally.clipped_moments->Export()));
  if (tally.histogram) result.Set("histogram", HistogramToJs(env, *tally.histogram));
  return result;
}

Napi::Value OpenFitSink(const Napi::CallbackInfo& call) {
  const Napi::Env env = call.Env();
  const Fields options(call[1]);
  const auto engine = Unwrap<Engine>(call[0]);
  const std::shared_ptr<Fit> fit = FitIn(options);
  *fit->tallies = ListIn(options["tallies"], [&](const Napi::Value& wanted) {
    return NewTally(Fields(wanted), *engine->cpu.program, *fit);
  });
  const auto opened = Environment::Of(env).OpenPromise(env, env.Undefined(), /*is_awaited=*/true);
  const auto on_done = [reply = opened.reply, tallies = fit->tallies](const std::optional<Error>& failure) {
    if (failure) return reply->Reject(*failure);
    reply->Resolve([tallies](Napi::Env later) {
      return ToArray(later, *tallies, [&](const auto& tally) { return TallyToJs(later, *tally); });
    });
  };
  Napi::Object result = Napi::Object::New(env);
  result.Set(
      "pipeline",
      OpenPipeline(env, options, std::make_unique<FitSink>(*engine, InstructionSetIn(options), fit->tallies, on_done),
                   engine->reads_row_hashes()));
  result.Set("fit", Wrap(env, fit));
  result.Set("tallies", opened.promise);
  return result;
}

Napi::Value TallyValues(const Napi::CallbackInfo& call) {
  const auto work = [statistic = Unwrap<KeyStatistic>(call[0]), op = ParamsIn(call[1])] {
    return [tally = std::shared_ptr(TallyStatistic(op, *statistic))](Napi::Env env) { return TallyToJs(env, *tally); };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

Napi::Value NewFit(const Napi::CallbackInfo& call) { return Wrap(call.Env(), FitIn(Fields(call[0]))); }

Napi::Value FinishStatistics(const Napi::CallbackInfo& call) {
  const auto work = [op = ParamsIn(call[0]), feature = TextIn(call[1]), tallies = ListIn(call[2], TallyIn)] {
    return [fitted = FitStatistics(op, feature, tallies)](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      for (const auto& [key, number] : fitted.numbers) result.Set(key, number);
      for (const auto& [key, list] : fitted.lists)
        result.Set(key, ToArray(env, list, [](double number) { return number; }));
      return result;
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

Napi::Value SketchCounts(const Napi::CallbackInfo& call) {
  const auto work = [vocabulary = Unwrap<Vocabulary>(call[0]), first_id = IndexIn(call[1])] {
    return [sketch = SketchVocabulary(*vocabulary, first_id)](Napi::Env env) { return SketchToJs(env, sketch, 0); };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

}  // namespace

void ExportFit(Napi::Object& exports) {
  Export<OpenFitSink>(exports, "openFitSink");
  Export<TallyValues>(exports, "tallyStatistic");
  Export<SketchCounts>(exports, "sketchVocabulary");
  Export<NewFit>(exports, "newFit");
  Export<FinishStatistics>(exports, "fitStatistics");
}

}  // namespace serrate

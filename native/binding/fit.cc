#include <algorithm>
#include <bit>

#include "binding/exports.h"
#include "binding/open_pipeline.h"
#include "binding/read_ranking.h"
#include "core/thread_pool.h"
#include "fit/fitter.h"

namespace serrate {
namespace {

/// A fit's results, with the counts by vocabulary number.
struct Fit {
  std::shared_ptr<Tally> tally = std::make_shared<Tally>();
  std::vector<std::shared_ptr<SharedCounts>> counts;
};

std::shared_ptr<Fit> FitIn(const Fields& options) {
  auto fit = std::make_shared<Fit>();
  const uint32_t vocabularies = options.Index("vocabularies");
  // With four locks a thread, few threads meet at one.
  const uint32_t threads = options.Index("threads");
  const uint32_t shards = threads == 1 ? 1 : std::bit_ceil(4 * threads / std::max(vocabularies, 1U));
  for (uint32_t i = 0; i < vocabularies; ++i) {
    fit->counts.push_back(std::make_shared<SharedCounts>(shards, InstructionSetIn(options)));
  }
  *fit->tally = ListIn(options["features"], [&](const Napi::Value& value) {
    const Fields fields(value);
    auto tally = std::make_unique<FeatureTally>();
    tally->missing.resize(fields.Index("width", 1));
    tally->needs_range = fields.Flag("needsRange");
    if (fields.Flag("needsMoments")) tally->moments = std::make_unique<Moments>();
    if (fields.Flag("needsClippedMoments")) tally->clipped_moments = std::make_unique<Moments>();
    if (fields.Flag("needsHistogram")) tally->histogram = std::make_unique<Histogram>();
    if (fields.Has("vocabulary")) tally->counts = fit->counts.at(fields.Index("vocabulary"));
    return tally;
  });
  return fit;
}

Napi::Value TallyToJs(Napi::Env env, const FeatureTally& tally) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("values", static_cast<double>(tally.values));
  result.Set("emptyLists", static_cast<double>(tally.empty_lists));
  result.Set("missing", ToArray(env, tally.missing, [&](uint64_t count) { return static_cast<double>(count); }));
  result.Set("min", tally.min);
  result.Set("max", tally.max);
  if (tally.moments) result.Set("moments", ToTypedArray(env, tally.moments->Export()));
  if (tally.clipped_moments) result.Set("clippedMoments", ToTypedArray(env, tally.clipped_moments->Export()));
  if (tally.histogram) result.Set("histogram", ToTypedArray(env, tally.histogram->Export()));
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
                                      std::make_unique<Fitter>(*Unwrap<Engine>(call[0]), InstructionSetIn(options),
                                                               fit->tally, on_done)));
  result.Set("fit", Wrap(env, fit));
  result.Set("tallies", opened.promise);
  return result;
}

struct Ranked {
  std::shared_ptr<Vocabulary> vocabulary;
  uint64_t distinct_keys = 0;
};

/// Ranks the largest first, so that threads end together, and frees each one's counts as soon as it can.
std::vector<Ranked> RankAll(Fit& fit, const std::vector<Ranking>& rankings, uint32_t threads) {
  std::vector<Ranked> ranked(rankings.size());
  std::vector<size_t> order;
  for (size_t index = 0; index < ranked.size(); ++index) {
    for (const auto& shard : fit.counts.at(index)->shards()) ranked[index].distinct_keys += shard.counter.size();
    order.push_back(index);
  }
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return ranked[a].distinct_keys > ranked[b].distinct_keys; });
  fit.tally->clear();
  ParallelFor(threads, order.size(), [&](size_t turn) {
    const size_t index = order[turn];
    ranked[index].vocabulary = Rank(*fit.counts[index], rankings[index]);
    fit.counts[index] = nullptr;
  });
  return ranked;
}

Napi::Value CountKey(const Napi::CallbackInfo& call) {
  Unwrap<Fit>(call[0])
      ->counts.at(IndexIn(call[1]))
      ->Add(BytesOf(TextIn(call[2])), static_cast<int64_t>(CountIn(call[3])));
  return call.Env().Undefined();
}

Napi::Value RankKeys(const Napi::CallbackInfo& call) {
  const uint32_t threads = IndexIn(call[2]);
  const auto work = [fit = Unwrap<Fit>(call[0]), rankings = ListIn(call[1], RankingIn), threads] {
    return [ranked = RankAll(*fit, rankings, threads)](Napi::Env env) {
      return ToArray(env, ranked, [&](const Ranked& one) {
        Napi::Object result = Napi::Object::New(env);
        result.Set("vocabulary", Wrap(env, one.vocabulary));
        result.Set("distinctKeys", static_cast<double>(one.distinct_keys));
        return result;
      });
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), threads, work);
}

}  // namespace

void ExportFit(Napi::Object& exports) {
  Export<OpenFitter>(exports, "openFitter");
  Export<CountKey>(exports, "countKey");
  Export<RankKeys>(exports, "rankKeys");
}

}  // namespace serrate

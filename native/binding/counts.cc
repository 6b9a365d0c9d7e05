#include "binding/entries.h"
#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/read_ranking.h"
#include "fit/fit.h"

namespace serrate {
namespace {

std::shared_ptr<SharedCounts> CountsIn(const Napi::CallbackInfo& call) {
  return Unwrap<Fit>(call[0])->counts.at(IndexIn(call[1]));
}

Napi::Value CountKey(const Napi::CallbackInfo& call) {
  CountsIn(call)->Add(BytesOf(TextIn(call[2])), static_cast<int64_t>(CountIn(call[3])));
  return call.Env().Undefined();
}

Napi::Value AddCounts(const Napi::CallbackInfo& call) {
  const auto work = [counts = CountsIn(call), entries = EntriesIn(call[2])] {
    entries.ForEach([&](Bytes key, int64_t /*id*/, int64_t count) { counts->Add(key, count); });
    return nullptr;
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[2], CountsIn(call)->budget().threads(), work);
}

Napi::Value SettleCounts(const Napi::CallbackInfo& call) {
  const auto fit = Unwrap<Fit>(call[0]);
  const auto work = [fit] {
    fit->Settle();
    return [fit](Napi::Env env) {
      return ToArray(env, fit->counts, [](const auto& counts) { return static_cast<double>(counts->part_count()); });
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), fit->budget->threads(), work);
}

Napi::Value ReadCounts(const Napi::CallbackInfo& call) {
  const auto work = [counts = CountsIn(call), part = CountIn(call[2]), size_bytes = CountIn(call[3])] {
    const auto pieces = std::make_shared<std::vector<Entries>>();
    counts->VisitPart(part, [&](const KeyCounter& counter) {
      counter.ForEachScattered([&](const CountedKey& counted) {
        KeyBuffer buffer;
        const Bytes key = counted.Key(buffer);
        if (pieces->empty() || pieces->back().SizeBytes() + key.size > size_bytes) pieces->emplace_back();
        pieces->back().Add(key, -1, counted.count);
      });
    });
    return [pieces](Napi::Env env) {
      return ToArray(env, *pieces, [&](const Entries& entries) { return entries.ToJs(env); });
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

Napi::Value RankKeys(const Napi::CallbackInfo& call) {
  const auto fit = Unwrap<Fit>(call[0]);
  const auto work = [fit, rankings = ListIn(call[1], RankingIn)] {
    return [ranked = fit->RankAll(rankings)](Napi::Env env) {
      return ToArray(env, ranked, [&](const Ranked& one) {
        Napi::Object result = Napi::Object::New(env);
        result.Set("vocabulary", Wrap(env, one.vocabulary));
        result.Set("distinctKeys", static_cast<double>(one.distinct_keys));
        result.Set("refusedKeys", static_cast<double>(one.refused_keys));
        if (!one.rare->empty()) result.Set("rare", Wrap(env, one.rare));
        return result;
      });
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), fit->budget->threads(), work);
}

Napi::Value ListRareKeys(const Napi::CallbackInfo& call) {
  const auto work = [rare = Unwrap<RareKeys>(call[0])] {
    return [list = rare->List()](Napi::Env env) { return Wrap(env, list); };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

}  // namespace

void ExportCounts(Napi::Object& exports) {
  Export<CountKey>(exports, "countKey");
  Export<AddCounts>(exports, "addCounts");
  Export<SettleCounts>(exports, "settleCounts");
  Export<ReadCounts>(exports, "readCounts");
  Export<ListRareKeys>(exports, "listRareKeys");
  Export<RankKeys>(exports, "rankKeys");
}

}  // namespace serrate

#include "fit/key_sums.h"

#include "binding/entries.h"
#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"

namespace serrate {
namespace {

Napi::Value NewSums(const Napi::CallbackInfo& call) {
  const Fields options(call[1]);
  const auto budget = std::make_shared<SumBudget>();
  budget->limit_bytes = options.Count("memoryLimit", UINT64_MAX);
  const auto new_sums = [&](const Napi::Value& value) {
    const Fields fields(value);
    const StatisticRule rule{fields.Text("feature"), fields.Text("method") == "target", fields.Index("folds", 1),
                             fields.Number("smoothing")};
    return std::make_shared<KeySums>(rule, budget, options.Index("threads"), InstructionSetIn(options));
  };
  return ToArray(call.Env(), ListIn(call[0], new_sums), [&](const auto& sums) { return Wrap(call.Env(), sums); });
}

Napi::Value AddSums(const Napi::CallbackInfo& call) {
  const Fields fields(call[1]);
  const auto work = [sums = Unwrap<KeySums>(call[0]), entries = EntriesIn(call[1]),
                     wholes = ItemsIn<int64_t>(fields["wholes"]), fractions = ItemsIn<uint64_t>(fields["fractions"])] {
    if (wholes.size() < entries.ids.size() || fractions.size() < entries.ids.size()) {
      throw Error(ErrorCode::kIncompatible, "its sums are malformed. Fit it again.");
    }
    std::vector<KeySums::Given> given;
    given.reserve(entries.ids.size());
    entries.ForEach([&](Bytes key, int64_t fold, int64_t count) {
      given.push_back({key, fold, count, LabelSum{wholes[given.size()]} << 64 | fractions[given.size()]});
    });
    sums->AddSums(given);
    return nullptr;
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[1], 1, work);
}

Napi::Value FinishSums(const Napi::CallbackInfo& call) {
  const auto work = [sums = Unwrap<KeySums>(call[0])] {
    return [statistic = sums->Finish()](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("handle", Wrap(env, statistic));
      result.Set("vocabulary", Wrap(env, statistic->keys));
      result.Set("values", Wrap(env, statistic->values));
      result.Set("foldValues", Wrap(env, statistic->fold_values));
      result.Set("keys", static_cast<double>(statistic->keys->size()));
      result.Set("sums", static_cast<double>(statistic->sums.size()));
      result.Set("mean", statistic->mean);
      return result;
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), IndexIn(call[1]), work);
}

struct SumEntries {
  Entries entries;
  std::vector<int64_t> wholes;
  std::vector<uint64_t> fractions;
};

Napi::Value ReadSums(const Napi::CallbackInfo& call) {
  const auto work = [statistic = Unwrap<KeyStatistic>(call[0]), first = CountIn(call[1]),
                     size_bytes = CountIn(call[2])] {
    const auto read = std::make_shared<SumEntries>();
    for (size_t at = first; at < statistic->sums.size() && read->entries.SizeBytes() < size_bytes; ++at) {
      const FoldSum& own = statistic->sums[at];
      KeyBuffer buffer;
      const Bytes key = own.key < statistic->keys->size() ? statistic->keys->KeyAt(own.key, buffer) : Bytes{};
      read->entries.Add(key, own.fold, own.count);
      read->wholes.push_back(static_cast<int64_t>(own.sum >> 64));
      read->fractions.push_back(static_cast<uint64_t>(own.sum));
    }
    return [read](Napi::Env env) {
      auto result = read->entries.ToJs(env).As<Napi::Object>();
      result.Set("wholes", ToTypedArray(env, read->wholes));
      result.Set("fractions", ToTypedArray(env, read->fractions));
      return result;
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

}  // namespace

void ExportKeySums(Napi::Object& exports) {
  Export<NewSums>(exports, "newSums");
  Export<AddSums>(exports, "addSums");
  Export<FinishSums>(exports, "finishSums");
  Export<ReadSums>(exports, "readSums");
}

}  // namespace serrate

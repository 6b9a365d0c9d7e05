#include "binding/entries.h"
#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/key_type.h"
#include "binding/read_ranking.h"
#include "fit/key_file.h"

namespace serrate {
namespace {

constexpr size_t kNowhere = SIZE_MAX;

/// An entry from kNowhere has an empty key and the id -1.
void AddEntry(Entries& entries, const Vocabulary& vocabulary, size_t position) {
  if (position == kNowhere) return entries.Add({}, -1, kNoCount);
  KeyBuffer buffer;
  entries.Add(vocabulary.KeyAt(position, buffer), vocabulary.IdAt(position), vocabulary.CountAt(position));
}

Napi::Value NewVocabulary(const Napi::CallbackInfo& call) {
  const auto vocabulary = std::make_shared<Vocabulary>();
  vocabulary->Reserve(CountIn(call[0]));
  return Wrap(call.Env(), vocabulary);
}

Napi::Value AppendEntries(const Napi::CallbackInfo& call) {
  const auto work = [vocabulary = Unwrap<Vocabulary>(call[0]), entries = EntriesIn(call[1])] {
    entries.ForEach([&](Bytes key, int64_t id, int64_t count) { vocabulary->Append(key, id, count); });
    return nullptr;
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[1], 1, work);
}

Napi::Value Compact(const Napi::CallbackInfo& call) {
  const auto work = [vocabulary = Unwrap<Vocabulary>(call[0])] {
    vocabulary->Compact();
    return nullptr;
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), IndexIn(call[1]), work);
}

Napi::Value ReadEntries(const Napi::CallbackInfo& call) {
  const auto work = [vocabulary = Unwrap<Vocabulary>(call[0]), first = CountIn(call[1]),
                     size_bytes = CountIn(call[2])] {
    const auto entries = std::make_shared<Entries>();
    KeyBuffer buffer;
    for (size_t position = first; position < vocabulary->size(); ++position) {
      if (position > first && entries->SizeBytes() + vocabulary->KeyAt(position, buffer).size > size_bytes) break;
      AddEntry(*entries, *vocabulary, position);
    }
    return [entries](Napi::Env env) { return entries->ToJs(env); };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

Napi::Value FindEntries(const Napi::CallbackInfo& call) {
  const auto vocabulary = Unwrap<Vocabulary>(call[0]);
  Entries entries;
  for (const int64_t id : ItemsIn<int64_t>(call[1])) {
    AddEntry(entries, *vocabulary, vocabulary->PositionOf(id).value_or(kNowhere));
  }
  return entries.ToJs(call.Env());
}

Napi::Value MostCommonEntries(const Napi::CallbackInfo& call) {
  const auto vocabulary = Unwrap<Vocabulary>(call[0]);
  Entries entries;
  for (const size_t position : vocabulary->MostCommon(CountIn(call[1]))) AddEntry(entries, *vocabulary, position);
  return entries.ToJs(call.Env());
}

Napi::Value DescribeVocabulary(const Napi::CallbackInfo& call) {
  const auto vocabulary = Unwrap<Vocabulary>(call[0]);
  Napi::Object description = Napi::Object::New(call.Env());
  description.Set("keys", static_cast<double>(vocabulary->size()));
  description.Set("largestId", static_cast<double>(vocabulary->largest_id()));
  description.Set("keptCount", static_cast<double>(vocabulary->TotalCount()));
  return description;
}

Napi::Value ParseKeyFile(const Napi::CallbackInfo& call) {
  const auto work = [bytes = ItemsIn<char>(call[0]), ranking = RankingIn(call[1]),
                     key_type = KeyTypeIn(Fields(call[1]), "keyType")] {
    return [vocabulary = ReadKeyFile({bytes.data(), bytes.size()}, ranking, key_type)](Napi::Env env) {
      return Wrap(env, vocabulary);
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[0], 1, work);
}

}  // namespace

void ExportVocabularies(Napi::Object& exports) {
  Export<NewVocabulary>(exports, "newVocabulary");
  Export<AppendEntries>(exports, "appendEntries");
  Export<Compact>(exports, "compactVocabulary");
  Export<ReadEntries>(exports, "readEntries");
  Export<FindEntries>(exports, "findEntries");
  Export<MostCommonEntries>(exports, "mostCommonEntries");
  Export<DescribeVocabulary>(exports, "describeVocabulary");
  Export<ParseKeyFile>(exports, "parseKeyFile");
}

}  // namespace serrate

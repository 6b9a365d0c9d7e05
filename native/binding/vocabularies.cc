#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/read_ranking.h"
#include "fit/key_file.h"

namespace serrate {
namespace {

constexpr size_t kNowhere = SIZE_MAX;

/// Entries as the buffers of Arrow columns. An entry from kNowhere has an empty key and the id -1.
struct Entries {
  std::vector<int32_t> offsets{0};
  std::vector<uint8_t> bytes;
  std::vector<int64_t> ids;
  std::vector<int64_t> counts;

  void Add(const Vocabulary& vocabulary, size_t position) {
    const bool is_there = position != kNowhere;
    KeyBuffer buffer;
    const Bytes key = is_there ? vocabulary.KeyAt(position, buffer) : Bytes{};
    if (bytes.size() + key.size > kMaxItems) throw Error(ErrorCode::kLimit, "the keys pass 2 GiB. Ask for fewer.");
    bytes.insert(bytes.end(), key.data, key.data + key.size);
    offsets.push_back(static_cast<int32_t>(bytes.size()));
    ids.push_back(is_there ? vocabulary.IdAt(position) : -1);
    counts.push_back(is_there ? vocabulary.CountAt(position) : kNoCount);
  }

  size_t SizeBytes() const { return bytes.size() + ids.size() * (sizeof(int32_t) + 2 * sizeof(int64_t)); }

  Napi::Value ToJs(Napi::Env env) const {
    Napi::Object entries = Napi::Object::New(env);
    entries.Set("offsets", ToTypedArray(env, offsets));
    entries.Set("bytes", ToTypedArray(env, bytes));
    entries.Set("ids", ToTypedArray(env, ids));
    entries.Set("counts", ToTypedArray(env, counts));
    return entries;
  }
};

Napi::Value NewVocabulary(const Napi::CallbackInfo& call) {
  const auto vocabulary = std::make_shared<Vocabulary>();
  vocabulary->Reserve(CountIn(call[0]));
  return Wrap(call.Env(), vocabulary);
}

Napi::Value AppendEntries(const Napi::CallbackInfo& call) {
  const Fields fields(call[1]);
  const auto work = [vocabulary = Unwrap<Vocabulary>(call[0]), offsets = ItemsIn<int32_t>(fields["offsets"]),
                     bytes = ItemsIn<uint8_t>(fields["bytes"]), ids = ItemsIn<int64_t>(fields["ids"]),
                     counts = ItemsIn<int64_t>(fields["counts"])] {
    const auto malformed = [] { return Error(ErrorCode::kIncompatible, "its keys are malformed. Fit it again."); };
    if (!ids.empty() && (offsets.size() <= ids.size() || counts.size() < ids.size())) throw malformed();
    for (size_t i = 0; i < ids.size(); ++i) {
      if (offsets[i] < 0 || offsets[i] > offsets[i + 1] || static_cast<size_t>(offsets[i + 1]) > bytes.size()) {
        throw malformed();
      }
      vocabulary->Append({bytes.data() + offsets[i], static_cast<uint32_t>(offsets[i + 1] - offsets[i])}, ids[i],
                         counts[i]);
    }
    return nullptr;
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[1], 1, work);
}

Napi::Value ReadEntries(const Napi::CallbackInfo& call) {
  const auto work = [vocabulary = Unwrap<Vocabulary>(call[0]), first = CountIn(call[1]),
                     size_bytes = CountIn(call[2])] {
    const auto entries = std::make_shared<Entries>();
    KeyBuffer buffer;
    for (size_t position = first; position < vocabulary->size(); ++position) {
      if (position > first && entries->SizeBytes() + vocabulary->KeyAt(position, buffer).size > size_bytes) break;
      entries->Add(*vocabulary, position);
    }
    return [entries](Napi::Env env) { return entries->ToJs(env); };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

Napi::Value FindEntries(const Napi::CallbackInfo& call) {
  const auto vocabulary = Unwrap<Vocabulary>(call[0]);
  Entries entries;
  for (const int64_t id : ItemsIn<int64_t>(call[1]))
    entries.Add(*vocabulary, vocabulary->PositionOf(id).value_or(kNowhere));
  return entries.ToJs(call.Env());
}

Napi::Value MostCommonEntries(const Napi::CallbackInfo& call) {
  const auto vocabulary = Unwrap<Vocabulary>(call[0]);
  Entries entries;
  for (const size_t position : vocabulary->MostCommon(CountIn(call[1]))) entries.Add(*vocabulary, position);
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
                     is_integer = call[2].ToBoolean().Value()] {
    return [vocabulary = ReadKeyFile({bytes.data(), bytes.size()}, ranking, is_integer)](Napi::Env env) {
      return Wrap(env, vocabulary);
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[0], 1, work);
}

}  // namespace

void ExportVocabularies(Napi::Object& exports) {
  Export<NewVocabulary>(exports, "newVocabulary");
  Export<AppendEntries>(exports, "appendEntries");
  Export<ReadEntries>(exports, "readEntries");
  Export<FindEntries>(exports, "findEntries");
  Export<MostCommonEntries>(exports, "mostCommonEntries");
  Export<DescribeVocabulary>(exports, "describeVocabulary");
  Export<ParseKeyFile>(exports, "parseKeyFile");
}

}  // namespace serrate

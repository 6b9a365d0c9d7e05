#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/key_type.h"
#include "binding/tables.h"
#include "pipeline/build_catalog.h"

namespace serrate {
namespace {

/// The edge tables of a sampler, whose users are numbered together.
struct Users {
  KeyNumbers numbers;
  UserItems positives;
  UserItems hard;
};

Napi::Value ItemIndexToJs(Napi::Env env, const std::shared_ptr<ItemIndex>& index) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("index", Wrap(env, index));
  result.Set("keys", Wrap(env, index->keys));
  if (index->leaf_keys) result.Set("leafKeys", Wrap(env, index->leaf_keys));
  result.Set("levelStarts", ToTypedArray(env, index->level_starts));
  return result;
}

Napi::Value Index(const Napi::CallbackInfo& call) {
  const Fields fields(call[1]);
  const ItemColumns columns{fields.Index("weight", kNoIndex), fields.Index("parent", kNoIndex),
                            fields.Index("level", kNoIndex), KeyTypeIn(fields, "keyType")};
  const auto work = [source = TableColumnsIn(call[0]), columns] {
    return [index = std::make_shared<ItemIndex>(IndexItems(source, columns))](Napi::Env env) {
      return ItemIndexToJs(env, index);
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

Napi::Value NewUsers(const Napi::CallbackInfo& call) {
  const auto users = std::make_shared<Users>();
  Napi::Object result = Napi::Object::New(call.Env());
  result.Set("users", Wrap(call.Env(), users));
  result.Set("keys", Wrap(call.Env(), users->numbers.keys()));
  return result;
}

Napi::Value ReadEdges(const Napi::CallbackInfo& call) {
  const Fields fields(call[3]);
  const EdgeRule rule{KeyTypeIn(fields, "userType"), KeyTypeIn(fields, "itemType"), fields.Flag("hasWeights"),
                      fields.Flag("isHard")};
  const auto work = [users = Unwrap<Users>(call[0]), items = Unwrap<Vocabulary>(call[1]),
                     source = TableColumnsIn(call[2]), rule] {
    UserItems& read = rule.needs_items ? users->hard : users->positives;
    read = ReadUserItems(source, rule, *items, users->numbers);
    return [edges = read.items.size()](Napi::Env env) { return Napi::Number::New(env, static_cast<double>(edges)); };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

Napi::Value Build(const Napi::CallbackInfo& call) {
  const Fields fields(call[2]);
  const uint32_t threads = fields.Index("threads");
  const auto work = [engine = Unwrap<Engine>(call[0]), source = TableColumnsIn(call[1]),
                     nulls = Unwrap<Engine>(fields["nullEngine"]), index = Unwrap<ItemIndex>(fields["index"]),
                     users = Unwrap<Users>(fields["users"]),
                     counts = fields.Has("counts") ? Unwrap<Vocabulary>(fields["counts"]) : nullptr,
                     power = fields.Number("countPower"), threads] {
    if (counts) index->weights = PopularityOf(*index->keys, *counts, power);
    const std::shared_ptr<Catalog> catalog =
        BuildCatalog(*engine, *EncodeNulls(*nulls).chunk, source, *index, index->weights, threads);
    catalog->positives = std::move(users->positives);
    catalog->hard = std::move(users->hard);
    return [catalog](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("catalog", Wrap(env, catalog));
      result.Set("hasWeight", catalog->weights.View().total > 0);
      result.Set("drawableNodes", ToTypedArray(env, catalog->drawable_nodes));
      return result;
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), threads, work);
}

Napi::Value Nulls(const Napi::CallbackInfo& call) {
  const EncodedRows encoded = EncodeNulls(*Unwrap<Engine>(call[0]));
  if (!encoded.errors.empty()) throw Error(encoded.errors[0]);
  return Wrap(call.Env(), std::const_pointer_cast<EncodedChunk>(encoded.chunk));
}

}  // namespace

void ExportCatalogs(Napi::Object& exports) {
  Export<Index>(exports, "indexItems");
  Export<NewUsers>(exports, "newUsers");
  Export<ReadEdges>(exports, "readEdges");
  Export<Build>(exports, "buildCatalog");
  Export<Nulls>(exports, "encodeNulls");
}

}  // namespace serrate

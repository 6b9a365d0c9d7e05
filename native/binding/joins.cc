#include "backend/backend.h"
#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/key_type.h"
#include "table/column_digest.h"
#include "table/join_table.h"

namespace serrate {
namespace {

Napi::Value Index(const Napi::CallbackInfo& call) {
  const Fields fields(call[1]);
  const auto key_type_in = [](const Napi::Value& value) { return KeyTypeIn(Fields(value), "keyType"); };
  const JoinOptions options{ListIn(fields["keys"], key_type_in), ListIn(fields["numberColumns"], IndexIn),
                            fields.Index("threads"), InstructionSetIn(fields)};
  const auto work = [source = Unwrap<Table>(call[0]), options] {
    return [join = IndexJoin(*source, options)](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("table", Wrap(env, join.table));
      result.Set("index", Wrap(env, join.index));
      result.Set("keys", join.index->key_count);
      return result;
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), options.threads, work);
}

Napi::Value HasMatched(const Napi::CallbackInfo& call) {
  const auto index = Unwrap<JoinIndex>(call[0]);
  return index->was_searched ? Napi::Boolean::New(call.Env(), index->has_matched) : call.Env().Undefined();
}

Napi::Value DigestColumn(const Napi::CallbackInfo& call) {
  return Napi::String::New(call.Env(),
                           std::to_string(DigestOf(Unwrap<JoinIndex>(call[0])->columns.at(IndexIn(call[1])))));
}

Napi::Value Load(const Napi::CallbackInfo& call) {
  const auto work = [backend = Unwrap<Backend>(call[0]), index = Unwrap<JoinIndex>(call[1])] {
    const ConstantUploader upload = backend->uploader().For(index);
    index->Keys(upload);
    for (size_t at = index->key_types.size(); at < index->columns.size(); ++at) index->ColumnAt(at, upload);
    return nullptr;
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

}  // namespace

void ExportJoins(Napi::Object& exports) {
  Export<Index>(exports, "indexJoin");
  Export<HasMatched>(exports, "hasJoinMatched");
  Export<DigestColumn>(exports, "digestJoinedColumn");
  Export<Load>(exports, "loadJoin");
}

}  // namespace serrate

#include "sampling/beam_search.h"

#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "fit/key_text.h"

namespace serrate {
namespace {

Napi::Value NewSearch(const Napi::CallbackInfo& call) {
  const Fields fields(call[1]);
  const BeamOptions options{fields.Index("users"), fields.Count("count"), fields.Count("beam"),
                            fields.Count("batchSize")};
  return Wrap(call.Env(), std::make_shared<BeamSearch>(Unwrap<Catalog>(call[0]), options));
}

Napi::Value NextCandidates(const Napi::CallbackInfo& call) {
  const auto work = [search = Unwrap<BeamSearch>(call[0]), scores = CopyOf<double>(call[1])] {
    return [next = search->Next(scores)](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("level", next.level);
      result.Set("users", ToTypedArray(env, next.users));
      result.Set("rows", ToTypedArray(env, next.user_rows));
      result.Set("items", ToTypedArray(env, next.nodes));
      return result;
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

Napi::Value ReadBestLeaves(const Napi::CallbackInfo& call) {
  const auto work = [search = Unwrap<BeamSearch>(call[0]), keys = Unwrap<Vocabulary>(call[1])] {
    return [search, texts = std::make_shared<KeyTexts>(KeyTextsOf(*keys, search->best().nodes))](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("offsets", ToTypedArray(env, search->best().offsets));
      result.Set("scores", ToTypedArray(env, search->best().scores));
      result.Set("keyOffsets", ToTypedArray(env, texts->offsets));
      result.Set("keyBytes", ToTypedArray(env, texts->bytes));
      return result;
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

}  // namespace

void ExportBeamSearch(Napi::Object& exports) {
  Export<NewSearch>(exports, "newBeamSearch");
  Export<NextCandidates>(exports, "nextCandidates");
  Export<ReadBestLeaves>(exports, "readBestLeaves");
}

}  // namespace serrate

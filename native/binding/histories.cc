#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "table/histories/cutter.h"

namespace serrate {
namespace {

EventCells CellsIn(const Napi::Value& value) {
  const Fields fields(value);
  return {BytesIn(fields["bytes"]), ItemsIn<uint32_t>(fields["sizes"])};
}

Napi::Value SurveyText(const Napi::CallbackInfo& call) {
  const Fields seen(call[1]);
  TextTraits traits{seen.Flag("hasOtherThanIntegers"), seen.Flag("defiesPoint"), seen.Flag("defiesComma"),
                    seen.Flag("hasPoint"), seen.Flag("hasComma")};
  traits.Add(CellsIn(call[0]), ListIn(call[2], TextIn));
  Napi::Object result = Napi::Object::New(call.Env());
  result.Set("hasOtherThanIntegers", traits.has_other_than_integers);
  result.Set("defiesPoint", traits.defies_point);
  result.Set("defiesComma", traits.defies_comma);
  result.Set("hasPoint", traits.has_point);
  result.Set("hasComma", traits.has_comma);
  return result;
}

CellKind KindIn(const Napi::Value& column) {
  return Fields(column).Choice<CellKind>("kind", {"packed", "text", "integer", "pointNumber", "commaNumber"});
}

Napi::Value NewCutter(const Napi::CallbackInfo& call) {
  const Fields fields(call[0]);
  return Wrap(call.Env(), HistoryCutter::For({.is_per_event = fields.Text("per") == "event",
                                              .max_length = fields.Count("maxLength", UINT64_MAX),
                                              .min_length = fields.Count("minLength"),
                                              .stride = fields.Count("stride"),
                                              .hold_out = fields.Index("holdOut"),
                                              .kinds = ListIn(fields["columns"], KindIn),
                                              .missing = ListIn(fields["missing"], TextIn),
                                              .own = ListIn(fields["own"], IndexIn),
                                              .lists = ListIn(fields["lists"], IndexIn),
                                              .group_rows = fields.Index("groupRows"),
                                              .group_bytes = fields.Count("groupBytes"),
                                              .most_history_bytes = fields.Count("mostHistoryBytes")}));
}

Napi::Value GroupToJs(Napi::Env env, const HistoryGroup& group) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("split", group.split);
  result.Set("rows", group.rows);
  result.Set("columns", ToArray(env, group.columns, [env](const std::string& packed) {
               return Napi::Buffer<char>::Copy(env, packed.data(), packed.size());
             }));
  return result;
}

Napi::Value Cut(const Napi::CallbackInfo& call) {
  const auto work = [cutter = Unwrap<HistoryCutter>(call[0]), columns = ListIn(call[1], CellsIn),
                     begin = IndexIn(call[2])] {
    if (columns.empty()) cutter->Finish();
    const uint32_t end = columns.empty() ? 0 : cutter->Add(columns, begin);
    const auto groups = std::make_shared<std::vector<HistoryGroup>>(cutter->TakeGroups());
    return [end, groups, users = cutter->users()](Napi::Env env) {
      Napi::Object result = Napi::Object::New(env);
      result.Set("end", end);
      result.Set("users", static_cast<double>(users));
      result.Set("groups", ToArray(env, *groups, [env](const HistoryGroup& group) { return GroupToJs(env, group); }));
      return result;
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[1], 1, work);
}

}  // namespace

void ExportHistories(Napi::Object& exports) {
  Export<SurveyText>(exports, "surveyText");
  Export<NewCutter>(exports, "newHistoryCutter");
  Export<Cut>(exports, "cutHistories");
}

}  // namespace serrate

#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/read_arrow.h"
#include "formats/parquet/file_writer.h"
#include "formats/rows/text_formats.h"

namespace serrate {
namespace {

RowField RowFieldIn(const Napi::Value& value) {
  const Fields fields(value);
  return {.name = fields.Text("name"),
          .kind = fields.Choice<RowField::Kind>(
              "kind", {"null", "bool", "int", "uint", "float", "decimal", "date", "time", "timestamp", "duration",
                       "fixedBinary", "text", "binary", "json", "list", "map", "struct"}),
          .width = fields.Index("width"),
          .scale = static_cast<int32_t>(fields.Number("scale")),
          .precision = fields.Index("precision"),
          .is_utc = fields.Flag("isUtc"),
          .is_uuid = fields.Flag("isUuid"),
          .children = ListIn(fields["children"], RowFieldIn)};
}

std::shared_ptr<RowFormat> FormatIn(const Fields& options) {
  std::vector<RowField> fields = ListIn(options["fields"], RowFieldIn);
  const std::string format = options.Text("format");
  if (format == "parquet") return MakeParquetFormat(std::move(fields), options.Text("arrowSchema"));
  if (format == "csv") return MakeCsvFormat(std::move(fields), options.Flag("escapeFormulas"));
  return MakeJsonLinesFormat(std::move(fields));
}

GivenColumn GivenColumnIn(const Napi::Value& value) {
  const auto items = value.As<Napi::Array>();
  return {ArrowBatchReader().ReadArray(items.Get(0U)), IndexIn(items.Get(1U)), IndexIn(items.Get(2U)),
          IndexIn(items.Get(3U))};
}

Napi::Value BytesToJs(Napi::Env env, const std::string& bytes) {
  return ToTypedArray(env, std::vector<uint8_t>(bytes.begin(), bytes.end()));
}

Environment::Make MakeNumber(uint64_t count) {
  return [count](Napi::Env env) { return Napi::Number::New(env, static_cast<double>(count)); };
}

Napi::Value OpenRowFormat(const Napi::CallbackInfo& call) { return Wrap(call.Env(), FormatIn(Fields(call[0]))); }

Napi::Value HeadOf(const Napi::CallbackInfo& call) { return BytesToJs(call.Env(), Unwrap<RowFormat>(call[0])->Head()); }

Napi::Value TailOf(const Napi::CallbackInfo& call) { return BytesToJs(call.Env(), Unwrap<RowFormat>(call[0])->Tail()); }

Napi::Value EscapedCells(const Napi::CallbackInfo& call) {
  return MakeNumber(Unwrap<RowFormat>(call[0])->escaped_cells())(call.Env());
}

Napi::Value NewRowGroup(const Napi::CallbackInfo& call) { return Wrap(call.Env(), std::make_shared<GroupJob>()); }

Napi::Value AppendRows(const Napi::CallbackInfo& call) {
  const auto format = Unwrap<RowFormat>(call[0]);
  RowGroup& group = Unwrap<GroupJob>(call[1])->group;
  const std::vector<GivenColumn> columns = ListIn(call[2], GivenColumnIn);
  const auto [rows, is_full] =
      group.Append(format->fields(), columns, IndexIn(call[3]), IndexIn(call[4]), format->limits());
  Napi::Object result = Napi::Object::New(call.Env());
  result.Set("rows", rows);
  result.Set("isFull", is_full);
  return result;
}

Napi::Value PrepareRows(const Napi::CallbackInfo& call) {
  const uint32_t threads = IndexIn(call[3]);
  const auto job = Unwrap<GroupJob>(call[1]);
  job->first_row = CountIn(call[2]);
  const auto work = [format = Unwrap<RowFormat>(call[0]), job, threads] {
    try {
      job->group.CheckText(format->fields());
      return MakeNumber(format->Prepare(*job, threads));
    } catch (Error& error) {
      if (error.row) *error.row += job->first_row;
      throw;
    }
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), threads, work);
}

Napi::Value WriteRows(const Napi::CallbackInfo& call) {
  const auto work = [format = Unwrap<RowFormat>(call[0]), job = Unwrap<GroupJob>(call[1]), buffer = BytesIn(call[2])] {
    const uint64_t size_bytes = format->Write(*job, buffer.data());
    job->group.Clear();
    return MakeNumber(size_bytes);
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[2], IndexIn(call[3]), work);
}

}  // namespace

void ExportRowFormats(Napi::Object& exports) {
  Export<OpenRowFormat>(exports, "openRowFormat");
  Export<HeadOf>(exports, "headOfRows");
  Export<TailOf>(exports, "tailOfRows");
  Export<EscapedCells>(exports, "countEscapedCells");
  Export<NewRowGroup>(exports, "newRowGroup");
  Export<AppendRows>(exports, "appendRows");
  Export<PrepareRows>(exports, "prepareRows");
  Export<WriteRows>(exports, "writeRows");
}

}  // namespace serrate

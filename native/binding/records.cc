#include <variant>

#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/read_field.h"
#include "formats/records/recordio.h"
#include "formats/records/tfrecord.h"

namespace serrate {
namespace {

using Records = std::variant<Examples, SparseVectors>;

VectorPart PartIn(const Napi::Value& value) {
  const Fields fields(value);
  return {FieldIn(value), fields.Count("size"),
          fields.Has("weights") ? ItemsIn<float>(fields["weights"]) : std::span<const float>()};
}

Records RecordsIn(const Napi::Value& value) {
  const Fields fields(value);
  const uint32_t first_row = fields.Index("firstRow");
  const uint32_t end_row = fields.Index("endRow");
  if (fields.Text("format") == "tfrecord") {
    return Examples{ListIn(fields["fields"], FieldIn), first_row, end_row, fields.Index("recordRows"),
                    InstructionSetIn(fields)};
  }
  return SparseVectors{ListIn(fields["fields"], PartIn),
                       fields.Has("label") ? std::optional(FieldIn(fields["label"])) : std::nullopt, first_row,
                       end_row};
}

double Write(const Records& records, std::span<uint8_t> buffer) {
  return static_cast<double>(std::visit([&](const auto& own) { return WriteRecords(own, buffer); }, records));
}

Napi::Value WriteNow(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(), Write(RecordsIn(call[0]), BytesIn(Fields(call[0])["buffer"])));
}

Napi::Value WriteLater(const Napi::CallbackInfo& call) {
  const auto work = [records = RecordsIn(call[0]), buffer = BytesIn(Fields(call[0])["buffer"])] {
    return [size_bytes = Write(records, buffer)](Napi::Env env) { return Napi::Number::New(env, size_bytes); };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[0], IndexIn(call[1]), work);
}

}  // namespace

void ExportRecords(Napi::Object& exports) {
  Export<WriteNow>(exports, "writeRecordsNow");
  Export<WriteLater>(exports, "writeRecords");
}

}  // namespace serrate

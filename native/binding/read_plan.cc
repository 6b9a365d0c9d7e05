#include "binding/read_plan.h"

#include "binding/handle.h"
#include "binding/values.h"

namespace serrate {
namespace {

OutputPlan OutputIn(const Napi::Value& value) {
  const Fields fields(value);
  const std::string type = fields.Text("type");
  return {
      .name = fields.Text("name"),
      .role = fields.Choice<Role>("role", {"dense", "sparse", "label", "kept"}),
      .method = fields.Choice<Method>(
          "method", {"number", "buckets", "lookup", "checkKeys", "hash", "identity", "label", "text"}),
      .type = type == "int32"   ? LeafType::kInt32
              : type == "int64" ? LeafType::kInt64
              : type == "bytes" ? LeafType::kUint8
                                : LeafType::kFloat32,
      .inputs = ListIn(fields["inputs"], IndexIn),
      .is_sequence = fields.Flag("isSequence"),
      .step_delimiter = fields.Text("stepDelimiter"),
      .max_steps = fields.Index("maxSteps", UINT32_MAX),
      .keeps_first_steps = fields.Flag("keepsFirstSteps"),
      .separator = fields.Text("separator"),
      .width = fields.Index("width", 1),
      .is_weighted = fields.Flag("isWeighted"),
      .has_fill = fields.Flag("hasFill"),
      .refuses_missing = fields.Flag("refusesMissing"),
      .fill_numbers = ListIn(fields["fillNumbers"], NumberIn),
      .fill_key = fields.Text("fillKey"),
      .scaling = {fields.Number("min", -kInfinity), fields.Number("max", kInfinity),
                  fields.Choice<Normalize>("normalize", {"none", "log", "log10", "affine"}), fields.Number("a"),
                  fields.Number("b")},
      .numbers = ListIn(fields["numbers"], NumberIn),
      .keys = ListIn(fields["keys"], TextIn),
      .label_method = fields.Choice<LabelMethod>("labelMethod",
                                                 {"integer", "constant", "atLeast", "positiveNumbers", "positiveKeys"}),
      .has_integer_keys = fields.Flag("hasIntegerKeys"),
      .vocabulary = fields.Has("vocabulary") ? Unwrap<Vocabulary>(fields["vocabulary"]) : nullptr,
      .unknown_ids = fields.Index("unknownIds"),
      .first_unknown_id = static_cast<int32_t>(fields.Index("firstUnknownId")),
      .id_count = fields.Count("idCount"),
      .uses_farmhash = fields.Flag("usesFarmhash"),
  };
}

}  // namespace

Plan PlanIn(const Napi::Value& value) { return {ListIn(value, OutputIn)}; }

}  // namespace serrate

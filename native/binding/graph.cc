#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/key_type.h"
#include "binding/values.h"
#include "core/thread_pool.h"
#include "pipeline/engine.h"
#include "sampling/catalog.h"

namespace serrate {
namespace {

OutputPlan OutputIn(const Napi::Value& value) {
  const Fields fields(value);
  const std::string type = fields.Text("type");
  return {
      .name = fields.Text("name"),
      .role = fields.Choice<Role>("role", {"dense", "sparse", "label", "kept", "key"}),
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
      .brackets = fields.Choice<Brackets>("brackets", {"plainText", "refused", "read"}),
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
      .key_type = KeyTypeIn(fields, "keyType"),
      .vocabulary = fields.Has("vocabulary") ? Unwrap<Vocabulary>(fields["vocabulary"]) : nullptr,
      .unknown_ids = fields.Index("unknownIds"),
      .first_unknown_id = static_cast<int32_t>(fields.Index("firstUnknownId")),
      .id_count = fields.Count("idCount"),
      .uses_farmhash = fields.Flag("usesFarmhash"),
      .has_lengths = fields.Flag("hasLengths"),
      .group = fields.Choice<uint32_t>("group", {"batch", "items"}),
      .feed = fields.Choice<Feed>("feed", {"input", "inputAndTable", "table", "sampler"}),
      .duty = fields.Choice<Duty>("duty",
                                  {"none", "label", "item", "user", "relation", "probabilities", "indices", "hits"}),
      .table_column = fields.Index("tableColumn", kNoIndex),
      .null_column = fields.Index("nullColumn", kNoIndex),
      .drops_last_step = fields.Flag("dropsLastStep"),
      .aligned_with = fields.Index("alignedWith", kNoIndex),
      .relations = fields.Has("relations") ? CopyOf<uint8_t>(fields["relations"]) : std::vector<uint8_t>{},
      .sides = {fields.Index("lhs", kNoIndex), fields.Index("rhs", kNoIndex)},
      .if_missing = fields.Text("ifMissing"),
      .if_unknown = fields.Text("ifUnknown"),
      .if_lists = fields.Text("ifLists"),
  };
}

Sampling SamplingIn(const Fields& fields) {
  return {
      .kind = fields.Choice<Sampling::Kind>("kind", {"none", "negative", "tdm", "sequence", "edges", "pairs"}),
      .catalog = fields.Has("catalog") ? Unwrap<Catalog>(fields["catalog"]) : nullptr,
      .count = fields.Index("count"),
      .hard_count = fields.Index("hardCount"),
      .exclude = fields.Choice<Sampling::Exclude>("exclude", {"none", "batch", "row", "target"}),
      .excludes_positives = fields.Flag("excludesPositives"),
      .excludes_self = fields.Flag("excludesSelf"),
      .merges_groups = fields.Flag("mergesGroups"),
      .targets_every_step = fields.Flag("targetsEveryStep"),
      .has_input_items = fields.Flag("hasInputItems"),
      .level_counts = ListIn(fields["levelCounts"], IndexIn),
      .kept_levels = fields.Index("keptLevels"),
      .level_weights = fields.Choice<Sampling::LevelWeights>("levelWeights", {"uniform", "arithmetic", "reciprocal"}),
      .mask_probability = fields.Number("probability"),
      .negative_mask_probability = fields.Number("negativeProbability"),
      .nulls = fields.Has("nulls") ? Unwrap<EncodedChunk>(fields["nulls"]) : nullptr,
  };
}

Plan PlanIn(const Napi::Value& outputs, const Napi::Value& sampling) {
  return {ListIn(outputs, OutputIn), sampling.IsUndefined() ? Sampling{} : SamplingIn(Fields(sampling))};
}

Napi::Value LoadTables(const Napi::CallbackInfo& call) {
  const uint32_t threads = IndexIn(call[2]);
  const auto work = [backend = Unwrap<Backend>(call[0]), vocabularies = ListIn(call[1], Unwrap<Vocabulary>), threads,
                     catalog = call[3].IsUndefined() ? nullptr : Unwrap<Catalog>(call[3])] {
    ParallelFor(threads, vocabularies.size(), [&](size_t index) {
      try {
        vocabularies[index]->View(backend->uploader().For(vocabularies[index]));
      } catch (Error& error) {
        error.input = static_cast<uint32_t>(index);
        throw;
      }
    });
    if (catalog) catalog->View(backend->uploader().For(catalog));
    return nullptr;
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), threads, work);
}

Napi::Value Compile(const Napi::CallbackInfo& call) {
  const auto plan = std::make_shared<const Plan>(PlanIn(call[0], call[3]));
  const auto main = Unwrap<Backend>(call[1]);
  const auto cpu = Unwrap<Backend>(call[2]);
  const Runner on_cpu{cpu, cpu->Compile(plan)};
  return Wrap(call.Env(),
              std::make_shared<Engine>(Engine{main == cpu ? on_cpu : Runner{main, main->Compile(plan)}, on_cpu}));
}

}  // namespace

void ExportGraph(Napi::Object& exports) {
  Export<LoadTables>(exports, "loadTables");
  Export<Compile>(exports, "compile");
}

}  // namespace serrate

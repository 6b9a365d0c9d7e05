#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/read_params.h"
#include "binding/values.h"
#include "core/thread_pool.h"
#include "ops/operator.h"
#include "ops/vocabulary.h"
#include "pipeline/engine.h"
#include "sampling/catalog.h"

namespace serrate {
namespace {

Node NodeIn(const Napi::Value& value) {
  const Fields fields(value);
  return {ParamsIn(fields["op"]), ListIn(fields["inputs"], IndexIn), fields.Text("name"), fields.Text("ifMissing")};
}

OutputPlan OutputIn(const Napi::Value& value) {
  const Fields fields(value);
  return {
      .value = fields.Index("value", kNoIndex),
      .role = fields.Choice<Role>("role", {"dense", "sparse", "label", "kept", "key"}),
      .group = fields.Choice<uint32_t>("group", {"batch", "items"}),
      .type = LeafTypeNamed(fields.Text("type")),
      .width = fields.Index("width", 1),
      .is_sequence = fields.Flag("isSequence"),
      .is_weighted = fields.Flag("isWeighted"),
      .has_lengths = fields.Flag("hasLengths"),
      .has_step_lengths = fields.Flag("hasSeparator"),
      .row_source = fields.Choice<RowSource>("rowSource", {"input", "inputAndTable", "table", "sampler"}),
      .sampler_role = fields.Choice<SamplerRole>(
          "samplerRole", {"none", "label", "item", "user", "relation", "probabilities", "indices", "hits"}),
      .table_column = fields.Index("tableColumn", kNoIndex),
      .null_column = fields.Index("nullColumn", kNoIndex),
      .table_columns = fields.Index("tableColumns", 1),
      .drops_last_step = fields.Flag("dropsLastStep"),
      .sides = {fields.Index("lhs", kNoIndex), fields.Index("rhs", kNoIndex)},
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

Plan PlanIn(const Fields& fields) {
  return {fields.Index("inputCount"), ListIn(fields["nodes"], NodeIn), ListIn(fields["outputs"], OutputIn),
          fields.Has("sampling") ? SamplingIn(Fields(fields["sampling"])) : Sampling{}, fields.Flag("readsRowHashes")};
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
  const auto plan = std::make_shared<const Plan>(PlanIn(Fields(call[0])));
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

#pragma once

#include <memory>

#include "binding/values.h"
#include "formats/jsonl/json_lines.h"

namespace serrate {

inline JsonStep JsonStepIn(const Napi::Value& value) {
  const Fields fields(value);
  return {fields.Text("key"), fields.Index("lists")};
}

inline JsonInput JsonInputIn(const Napi::Value& value) {
  const Fields fields(value);
  return {.paths = ListIn(fields["paths"], [](const Napi::Value& path) { return ListIn(path, JsonStepIn); }),
          .is_kept = fields.Flag("isKept"),
          .most_lists = fields.Index("mostLists"),
          .takes_maps = fields.Flag("takesMaps"),
          .splits_text = fields.Flag("splitsText"),
          .holds_keys = fields.Flag("holdsKeys"),
          .usual_kind = fields.Choice<JsonKind>("usualKind", {"", "number", "bool", "string", "list", "object"}),
          .has_inner_lists = fields.Flag("hasInnerLists")};
}

/// Rows of JSON that have few of many keys get smaller blocks, which then have no more values than a block of cells.
inline size_t BlockBytesFor(const Fields& dialect, size_t usual_bytes) {
  constexpr double kLeastBytes = 4096;
  const double share = dialect.Has("json") ? Fields(dialect["json"]).Number("bytesPerValue") : 1;
  const auto usual = static_cast<double>(usual_bytes);
  return static_cast<size_t>(std::min(usual, std::max(usual * share, kLeastBytes)));
}

/// Null for a dialect of delimited text.
inline std::shared_ptr<const LineParser> JsonParserIn(const Fields& dialect, InstructionSet instruction_set) {
  if (!dialect.Has("json")) return nullptr;
  const Fields fields(dialect["json"]);
  const auto fold_in = [](const Napi::Value& fold) {
    const std::vector<std::string> texts = ListIn(fold, TextIn);
    return std::pair(texts.at(0), texts.at(1));
  };
  return MakeJsonParser({.inputs = ListIn(fields["inputs"], JsonInputIn),
                         .missing = ListIn(dialect["missing"], TextIn),
                         .folds = ListIn(fields["folds"], fold_in),
                         .keeps_all = fields.Flag("keepsAll"),
                         .instruction_set = instruction_set});
}

}  // namespace serrate

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/jsonl/paths.h"
#include "formats/text/line_parser.h"

namespace serrate {

/// How one input of the plan is read. Its leaves are always text, so that a number keeps all its digits.
struct JsonInput {
  /// The ways to read its name. Each row takes the first that it has.
  std::vector<std::vector<JsonStep>> paths;
  /// Passed through: a string without its quotes and escapes, and any other value as it is written.
  bool is_kept = false;
  /// A row with more levels of lists, or with a map that is not taken, is a bad one.
  uint32_t most_lists = 0;
  bool takes_maps = false;
  /// Its strings are split into lists, so among lists one is not a list of one.
  bool splits_text = false;
  /// `7.0` and `7e0` are then `7`.
  bool holds_keys = false;
  /// What it holds in the first rows of the file, if anything. Of rows whose forms clash, this one's are the good ones.
  JsonKind usual_kind = JsonKind::kMissing;
  /// Whether those rows have lists of lists, among which a null step is an empty one.
  bool has_inner_lists = false;
};

struct JsonOptions {
  std::vector<JsonInput> inputs;
  /// More spellings of a missing value.
  std::vector<std::string> missing;
  JsonPaths::Folds folds;
  /// A key that is not kept is an error.
  bool keeps_all = false;
  InstructionSet instruction_set = InstructionSet::kPortable;
};

/// Each line that is not blank is a row. With no inputs, rows are only counted.
std::shared_ptr<const LineParser> MakeJsonParser(JsonOptions options);

}  // namespace serrate

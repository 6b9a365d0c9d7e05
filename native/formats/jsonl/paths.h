#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/chunk.h"
#include "formats/jsonl/member_scanner.h"

namespace serrate {

/// A key, and how many levels of lists to go through after it: `recent[]` has one.
struct JsonStep {
  std::string key;
  uint32_t lists = 0;
};

/// What a block holds at one node of the paths, for each item of the node above.
struct JsonFound {
  JsonValues values;
  /// For a node that goes through lists, where there are any: item i above has the values [offsets[i], offsets[i + 1]).
  uint32_t* offsets = nullptr;
  /// Where there is any: why an item above has nothing here.
  JsonProblem* problems = nullptr;
};

/// The paths that are read, as a tree whose root is the row. Keys match exactly, or else ignoring case.
class JsonPaths {
 public:
  /// Characters outside ASCII, each with its lower case.
  using Folds = std::vector<std::pair<std::string, std::string>>;

  /// With `refuses_other_keys`, a row may have no key that starts no kept path.
  JsonPaths(Folds folds, bool refuses_other_keys, InstructionSet instruction_set)
      : folds_(std::move(folds)), refuses_other_keys_(refuses_other_keys), instruction_set_(instruction_set) {}

  /// Returns the path's nodes, from below the root.
  std::vector<uint32_t> Add(const std::vector<JsonStep>& path, uint32_t input, bool is_kept);

  /// Checks the rows of a chunk, adds those that are not valid to its broken ones, and gives what each node holds.
  /// Every level of a path passes over its text once, however many paths share it.
  std::vector<JsonFound> Find(Bytes block, Chunk& chunk, Arena& arena) const;

 private:
  class Search;

  struct Node {
    std::string key;
    /// The first input that reads it.
    uint32_t input = kNoIndex;
    bool is_kept = false;
    /// The nodes below it: by their folded key, and the one for the items of its lists.
    std::unordered_map<std::string, std::vector<uint32_t>> members;
    uint32_t items = kNoIndex;
  };

  std::string Folded(std::string_view key) const;

  Folds folds_;
  bool refuses_other_keys_;
  InstructionSet instruction_set_;
  /// Each comes after its parent.
  std::vector<Node> nodes_ = std::vector<Node>(1);
};

}  // namespace serrate

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/column.h"
#include "ops/brackets.h"
#include "ops/labels.h"
#include "ops/numbers.h"
#include "ops/vocabulary.h"
#include "sampling/sampling.h"

namespace serrate {

/// Where an output goes in a batch.
enum class Role : uint8_t {
  kDense,
  kSparse,
  kLabel,  // Or a sample weight, or any other plain array.
  kKept,
  kKey,  // Nowhere: it is for the sampler.
};

/// Features are the batch's own, or those of its items.
constexpr size_t kGroups = 2;

/// Where its rows come from. A chunk has a column of no type for an output that does not read the input.
enum class Feed : uint8_t { kInput, kInputAndTable, kTable, kSampler };

/// What an output is to the sampler.
enum class Duty : uint8_t { kNone, kLabel, kItem, kUser, kRelation, kProbabilities, kIndices, kHits };

/// How its leaves are encoded.
enum class Method : uint8_t {
  kNumber,
  kBuckets,
  kLookup,
  kCheckKeys,  // A vocabulary that is still being fitted: keys are checked, and no id is made.
  kHash,
  kIdentity,
  kLabel,
  kText,  // Cells of a text file, passed through.
};

/// One feature, label, sample weight or kept column, with every default and fitted number resolved.
struct OutputPlan {
  std::string name;
  Role role = Role::kDense;
  Method method = Method::kNumber;
  LeafType type = LeafType::kFloat32;
  /// Indices of input columns: several for a cross, none for a constant.
  std::vector<uint32_t> inputs;

  bool is_sequence = false;
  std::string step_delimiter;
  uint32_t max_steps = UINT32_MAX;
  bool keeps_first_steps = false;
  std::string separator;
  uint32_t width = 1;
  bool is_weighted = false;
  Brackets brackets = Brackets::kPlainText;

  /// The spec has a `fill`, so an empty row gets a value, or with `refuses_missing` is a fault.
  bool has_fill = false;
  bool refuses_missing = false;
  std::vector<double> fill_numbers;
  std::string fill_key;

  Scaling scaling;
  /// Bucket boundaries, or what a derived label compares with.
  std::vector<double> numbers;
  std::vector<std::string> keys;
  LabelMethod label_method = LabelMethod::kInteger;

  KeyType key_type = KeyType::kText;
  std::shared_ptr<const Vocabulary> vocabulary;
  uint32_t unknown_ids = 0;
  int32_t first_unknown_id = 0;
  /// Hash buckets, or the size of an identity's table.
  uint64_t id_count = 0;
  bool uses_farmhash = false;

  /// The lengths and offsets of its group are written even where every length is 1.
  bool has_lengths = false;

  uint32_t group = 0;
  Feed feed = Feed::kInput;
  Duty duty = Duty::kNone;
  /// Its column in the catalog where that feeds it, and among the nulls where it is maskable.
  uint32_t table_column = kNoIndex;
  uint32_t null_column = kNoIndex;
  bool drops_last_step = false;
  /// The output that must have as many steps in each row.
  uint32_t aligned_with = kNoIndex;
  /// Where not empty, a flag for each relation whose rows it reads. The relations are an earlier output.
  std::vector<uint8_t> relations;
  /// For a table of a graph, the outputs that hold its left and right nodes.
  std::array<uint32_t, 2> sides = {kNoIndex, kNoIndex};
  /// Where no feature's options are the cure: the message for a missing value, and what follows an unknown one.
  std::string if_missing;
  std::string if_unknown;
  /// Where not empty, a column of lists is refused, and this follows the name.
  std::string if_lists;

  bool IsFeature() const { return role == Role::kDense || role == Role::kSparse; }
  bool ReadsInput() const { return feed == Feed::kInput || feed == Feed::kInputAndTable; }
  bool ReadsNumbers() const { return method == Method::kNumber || method == Method::kBuckets; }
};

/// A spec as plain data.
struct Plan {
  std::vector<OutputPlan> outputs;
  Sampling sampling;

  uint32_t InputCount() const {
    uint32_t count = 0;
    for (const OutputPlan& output : outputs) {
      for (const uint32_t input : output.inputs) count = std::max(count, input + 1);
    }
    return count;
  }
  /// The input column that errors about an output name.
  uint32_t InputOf(size_t output) const { return outputs[output].inputs[0]; }
  bool IsPlain() const { return sampling.kind == Sampling::kNone && !sampling.catalog && !sampling.nulls; }
};

}  // namespace serrate

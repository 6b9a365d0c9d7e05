#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/column.h"
#include "ops/params.h"
#include "sampling/sampling.h"

namespace serrate {

/// One operator of the graph. Values are numbered: first the source's columns, and then each node's result in order.
struct Node {
  Params op;
  /// Earlier values.
  std::vector<uint32_t> inputs;
  /// For errors: the first feature or label that needs it.
  std::string name;
  /// Where not empty, it takes the place of the operator's message for a missing value.
  std::string if_missing;
};

/// Where an output goes in a batch.
enum class Role : uint8_t {
  kDense,
  kSparse,
  kLabel,  // Or a sample weight, or any other plain array.
  kKept,
  kKey,  // Read by the sampler, and not written to the batch.
};

/// Groups of features: the batch's own, and those of its items.
constexpr size_t kGroups = 2;

/// Where an output's rows come from.
enum class RowSource : uint8_t { kInput, kInputAndTable, kTable, kSampler };

/// What a sampler takes an output for, or puts in it.
enum class SamplerRole : uint8_t { kNone, kLabel, kItem, kUser, kRelation, kProbabilities, kIndices, kHits };

/// The place in a batch of one feature, label, sample weight or kept column.
struct OutputPlan {
  /// The graph's value for its input rows. With kNoIndex, a chunk has a column of no type for it.
  uint32_t value = kNoIndex;
  Role role = Role::kDense;
  uint32_t group = 0;
  LeafType type = LeafType::kFloat32;
  uint32_t width = 1;
  bool is_sequence = false;
  bool is_weighted = false;
  /// These are written even where every length is 1: the lengths and offsets of its group, and its steps' lengths.
  bool has_lengths = false;
  bool has_step_lengths = false;

  RowSource row_source = RowSource::kInput;
  SamplerRole sampler_role = SamplerRole::kNone;
  /// Its column in the catalog where that feeds it, and among the nulls where it is maskable.
  uint32_t table_column = kNoIndex;
  uint32_t null_column = kNoIndex;
  /// Successive batches take this many of the catalog's columns in turn, from `table_column`.
  uint32_t table_columns = 1;
  /// The last step is the sampler's target, and is left out of the batch.
  bool drops_last_step = false;
  /// For a table of edges' nodes, the outputs that hold its left and right ones.
  std::array<uint32_t, 2> sides = {kNoIndex, kNoIndex};

  bool IsFeature() const { return role == Role::kDense || role == Role::kSparse; }
};

/// A spec as plain data: a graph from the source's columns to the outputs, and what is then done to each batch.
struct Plan {
  uint32_t input_count = 0;
  std::vector<Node> nodes;
  std::vector<OutputPlan> outputs;
  Sampling sampling;
  /// The last input is then no column of the source, but the hashes of pipeline/row_hashes.h.
  bool reads_row_hashes = false;

  /// The source's column that errors about a value name: the one reached by following first inputs.
  uint32_t OriginOf(uint32_t value) const {
    if (value < input_count) return value;
    const std::vector<uint32_t>& inputs = nodes[value - input_count].inputs;
    return inputs.empty() ? 0 : OriginOf(inputs[0]);
  }

  uint32_t InputOf(size_t output) const { return OriginOf(outputs[output].value); }
  bool IsPlain() const { return sampling.kind == Sampling::kNone && !sampling.catalog && !sampling.nulls; }
};

}  // namespace serrate

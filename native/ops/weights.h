#pragma once

#include <cstdint>
#include <string>

#include "core/executor.h"
#include "ops/faults.h"
#include "ops/operator.h"
#include "ops/split.h"

namespace serrate {

/// Cuts each `id:weight` at its colon. An empty leaf gives an empty id and an empty weight.
struct SplitWeightsKernel {
  Leaves leaves;
  uint32_t* id_begins;
  uint32_t* id_ends;
  uint32_t* weight_begins;
  uint32_t* weight_ends;
  Faults faults;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const Bytes text = leaves.TextAt(leaf);
    uint32_t colons = 0;
    uint32_t colon = 0;
    for (uint32_t at = 0; at < text.size; ++at) {
      if (text.data[at] != ':') continue;
      ++colons;
      colon = at;
    }
    const bool is_pair = colons == 1 && colon > 0 && !SpellsMissing({text.data + colon + 1, text.size - colon - 1});
    if (!is_pair && text.size > 0) faults.Raise(leaf, Outcome::kMalformed, TextValue(text));
    const uint32_t base = is_pair ? static_cast<uint32_t>(text.data - leaves.data) : leaves.first_byte;
    id_begins[leaf] = base;
    id_ends[leaf] = is_pair ? base + colon : base;
    weight_begins[leaf] = is_pair ? base + colon + 1 : base;
    weight_ends[leaf] = is_pair ? base + text.size : base;
  }
};

/// A map's key must have a value.
struct CheckMapWeightsKernel {
  Leaves keys;
  Leaves weights;
  Faults faults;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    double weight = 0;
    const Value value = ValueAt(weights, leaf);
    if (ReadNumber(value, weights.decimal, weight) == Outcome::kMissing &&
        ValueAt(keys, leaf).kind != Value::kMissing) {
      faults.Raise(leaf, Outcome::kBadWeight, value);
    }
  }
};

/// Gives a column of text or of maps its weights. Afterwards only a missing id has a missing weight.
struct SplitWeightsOp : ShapingOperator {
  static constexpr std::string_view kName = "splitWeights";
  using SingleKernels = KernelList<SplitWeightsKernel, CheckMapWeightsKernel>;

  SplitWeightsOp(const Params& /*params*/, Constants& /*constants*/) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    Column& column = run.column;
    const uint32_t count = column.leaves.count;
    if (column.weighted) {
      return run.executor.ForEach(count, CheckMapWeightsKernel{column.leaves, column.weights, run.LeafFaults()});
    }
    column.weighted = true;
    column.weights = {.count = count, .entry_count = count};
    if (column.leaves.type == LeafType::kNull) return;
    const auto array = [&] { return Scratch<uint32_t>(run.executor, count); };
    const SplitWeightsKernel kernel{column.leaves, array(), array(), array(), array(), run.LeafFaults()};
    run.executor.ForEach(count, kernel);
    column.weights = SpansOf(column.leaves, kernel.weight_begins, kernel.weight_ends, count);
    column.leaves = SpansOf(column.leaves, kernel.id_begins, kernel.id_ends, count);
  }

  static std::string Describe(const Fault& fault, const std::string& /*name*/) {
    if (fault.outcome != Outcome::kMalformed) return DescribeValue(fault);
    return Show(fault.value) + " is not of the form id:weight. Correct it, or remove \"weighted\" from the feature.";
  }
};

}  // namespace serrate

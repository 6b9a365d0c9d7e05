#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ops/dictionary_ids.h"
#include "ops/id_output.h"
#include "ops/key_rule.h"
#include "ops/numbers.h"
#include "ops/operator.h"

namespace serrate {

/// Leaves to ids by their keys.
template <class Map>
struct KeyKernel {
  Leaves leaves;
  KeyRule rule;
  Map map;
  IdOutput output;

  SERRATE_HOST_DEVICE Outcome IdOf(uint32_t leaf, int64_t& id) const {
    KeyBuffer buffer;
    Bytes key;
    const Outcome outcome = rule.ReadFilled(leaves, leaf, buffer, key);
    return outcome == Outcome::kOk ? map(key, id) : outcome;
  }

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    int64_t id = 0;
    const Outcome outcome = IdOf(leaf, id);
    output.Settle(leaves, leaf, outcome, id);
  }
};

/// The base of the operators that give each leaf an id, and its weight where the column has weights.
class IdsOperator : public EncodingOperator {
 public:
  IdsOperator(const Params& params, Constants& constants)
      : type_(LeafTypeNamed(params["type"].text)),
        is_sequence_(params.Flag("isSequence")),
        refuses_missing_(params.Flag("refusesMissing")),
        unit_weight_(constants.Copy(std::vector<double>(params.Flag("isWeighted") ? 1 : 0, 1.0))) {}

  std::string Describe(const Fault& fault, const std::string& name) const {
    if (fault.outcome != Outcome::kMissing || refuses_missing_) return DescribeValue(fault);
    return "a step of the sequence is missing. Set \"fill\" on feature " + Quoted(name) + ", or remove the step.";
  }

 protected:
  /// Makes the node's column one of ids, and returns where they go.
  template <Executor E>
  IdOutput Allocate(const NodeRun<E>& run) const {
    const Column& input = run.Input(0);
    const Faults faults = run.LeafFaults();
    void* ids = AllocateEncoded(run, type_, input.depth);
    if (input.weighted) {
      const uint32_t count = input.leaves.count;
      auto* weights = run.arena.template Allocate<float>(count);
      run.executor.Defer(count, NumberKernel{input.weights, {unit_weight_, 1}, weights, faults, /*are_weights=*/true});
      run.column.weighted = true;
      run.column.weights = NumberLeaves(LeafType::kFloat32, weights, count);
    }
    // Leaving out a step's only value would shift the later steps.
    const bool may_drop = !refuses_missing_ && !(is_sequence_ && input.depth == 1);
    return {ids, type_ == LeafType::kInt64, may_drop ? run.has_missing : nullptr, faults};
  }

  template <Executor E, class Kernel>
  static void Defer(const NodeRun<E>& run, const Kernel& kernel) {
    if constexpr (E::kUsesHostMemory) {
      run.dictionaries->Defer(run.executor, kernel);
    } else {
      run.executor.Defer(kernel.leaves.count, kernel);
    }
  }

 private:
  LeafType type_;
  bool is_sequence_;
  bool refuses_missing_;
  /// The weight of a filled id.
  const double* unit_weight_;
};

}  // namespace serrate

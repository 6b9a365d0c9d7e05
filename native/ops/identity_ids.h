#pragma once

#include <cstdint>
#include <string>

#include "ops/ids.h"

namespace serrate {

/// Leaves to the integers that they are.
struct IdentityKernel {
  Leaves leaves;
  KeyRule rule;
  uint64_t largest_id;
  IdOutput output;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    Value value = ValueAt(leaves, leaf);
    if (value.kind == Value::kMissing && rule.has_fill) value = TextValue(rule.fill);
    Integer id;
    Outcome outcome = ReadIntegerId(value, leaves.decimal, id);
    if (outcome == Outcome::kOk && (id.negative || id.magnitude > largest_id)) outcome = Outcome::kOutOfRange;
    output.Settle(leaves, leaf, outcome, static_cast<int64_t>(id.magnitude));
  }
};

struct IdentityOp : IdsOperator {
  static constexpr std::string_view kName = "identity";
  using DeferredKernels = KernelList<IdentityKernel>;

  IdentityOp(const Params& params, Constants& constants)
      : IdsOperator(params, constants),
        keys(ReadKeyRule(params["keys"], constants)),
        largest_id(params.Uint64("size") - 1),
        if_unknown(params.Text("ifUnknown")) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    Defer(run, IdentityKernel{run.Input(0).leaves, keys, largest_id, Allocate(run)});
  }

  std::string Describe(const Fault& fault, const std::string& name) const {
    const std::string shown = Show(fault.value);
    if (fault.outcome != Outcome::kMissing && !if_unknown.empty()) return shown + " " + if_unknown;
    if (fault.outcome == Outcome::kOutOfRange) {
      return "id " + shown + " is outside 0 to " + std::to_string(largest_id) +
             R"(. Raise "size", set "idType" to "int64", or use "vocabulary" or "hash" ids.)";
    }
    if (fault.outcome != Outcome::kNotAnInteger || fault.value.kind == Value::kReal)
      return IdsOperator::Describe(fault, name);
    return shown + " is not an integer. Correct the row, list that text in a text file's input.missing, or use " +
           R"("vocabulary" or "hash" ids.)";
  }

  KeyRule keys;
  uint64_t largest_id;
  /// Where not empty, it follows a value that is no id in place of the usual advice.
  std::string if_unknown;
};

}  // namespace serrate

#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "ops/key.h"
#include "ops/numbers.h"
#include "ops/operator.h"

namespace serrate {

/// The ways to make a label. Each is given one leaf, and its label as 0.
namespace labels {

struct Whole {
  static constexpr std::string_view kName = "integer";

  Whole(const Params& /*params*/, Constants& /*constants*/) {}

  template <class Label>
  SERRATE_HOST_DEVICE Outcome operator()(const Leaves& leaves, uint32_t leaf, Label& label) const {
    if (const uint32_t entry = leaves.EntryOf(leaf); entry != kNoIndex && leaves.type == LeafType::kInt64) {
      const int64_t whole = leaves.As<int64_t>()[entry];
      if (whole == static_cast<int32_t>(whole)) {
        label = static_cast<Label>(whole);
        return Outcome::kOk;
      }
    }
    const Value value = ValueAt(leaves, leaf);
    if (value.kind == Value::kText && value.text.size == 1 && parsing::IsDigit(value.text.data[0])) {
      label = static_cast<Label>(value.text.data[0] - '0');
      return Outcome::kOk;
    }
    Integer integer;
    const Outcome outcome = ReadInteger(value, leaves.decimal, integer);
    if (outcome != Outcome::kOk) return outcome;
    const uint64_t largest = sizeof(Label) == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
    if (integer.magnitude > largest + (integer.negative ? 1 : 0)) return Outcome::kOutOfRange;
    label = static_cast<Label>(static_cast<int64_t>(integer.negative ? 0 - integer.magnitude : integer.magnitude));
    return Outcome::kOk;
  }
};

struct Constant {
  static constexpr std::string_view kName = "constant";

  Constant(const Params& params, Constants& /*constants*/) : value(params["value"].number) {}

  template <class Label>
  SERRATE_HOST_DEVICE Outcome operator()(const Leaves& /*leaves*/, uint32_t /*leaf*/, Label& label) const {
    label = static_cast<Label>(value);
    return Outcome::kOk;
  }

  double value;
};

struct AtLeast {
  static constexpr std::string_view kName = "atLeast";

  AtLeast(const Params& params, Constants& /*constants*/) : least(ComparedAs(params["least"].number)) {}

  template <class Label>
  SERRATE_HOST_DEVICE Outcome operator()(const Leaves& leaves, uint32_t leaf, Label& label) const {
    double number = 0;
    const Outcome outcome = ReadNumber(ValueAt(leaves, leaf), leaves.decimal, number);
    if (ComparedAs(number) >= least) label = 1;
    return outcome;
  }

  double least;
};

struct PositiveNumbers {
  static constexpr std::string_view kName = "positiveNumbers";

  PositiveNumbers(const Params& params, Constants& constants)
      : numbers(constants.Copy(params["numbers"].numbers)), count(params["numbers"].numbers.size()) {}

  template <class Label>
  SERRATE_HOST_DEVICE Outcome operator()(const Leaves& leaves, uint32_t leaf, Label& label) const {
    double number = 0;
    const Outcome outcome = ReadNumber(ValueAt(leaves, leaf), leaves.decimal, number);
    for (size_t at = 0; at < count; ++at) {
      if (ComparedAs(number) == ComparedAs(numbers[at])) label = 1;
    }
    return outcome;
  }

  const double* numbers;
  size_t count;
};

struct PositiveKeys {
  static constexpr std::string_view kName = "positiveKeys";

  PositiveKeys(const Params& params, Constants& constants) : count(params["keys"].items.size()) {
    std::vector<Bytes> copies;
    for (const Params& key : params["keys"].items) copies.push_back(constants.Copy(key.text));
    keys = constants.Copy(copies);
  }

  template <class Label>
  SERRATE_HOST_DEVICE Outcome operator()(const Leaves& leaves, uint32_t leaf, Label& label) const {
    KeyBuffer buffer;
    Bytes key;
    const Outcome outcome = KeyRule{.type = KeyType::kAuto}.Read(leaves, leaf, buffer, key);
    for (size_t at = 0; at < count && outcome == Outcome::kOk; ++at) {
      if (key == keys[at]) label = 1;
    }
    return outcome;
  }

  const Bytes* keys;
  size_t count;
};

using Method = std::variant<Whole, Constant, AtLeast, PositiveNumbers, PositiveKeys>;

inline std::string Describe(const Fault& fault, const std::string& name) {
  if (fault.outcome == Outcome::kMissing) {
    return "the value is missing, and " + Quoted(name) +
           " needs one in every row. Correct the row, or use mode \"predict\".";
  }
  if (fault.outcome == Outcome::kNotAnInteger) {
    return Show(fault.value) + R"( is not an integer. Correct the row, or give the label "type": "float32".)";
  }
  if (fault.outcome != Outcome::kOutOfRange) return DescribeValue(fault);
  return Show(fault.value) + " does not fit the label's \"type\". Use a wider one.";
}

}  // namespace labels

template <class Label>
struct LabelKernel {
  Leaves leaves;
  labels::Method method;
  Label* results;
  Faults faults;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    Label label = 0;
    const Outcome outcome = Visit(method, [&](const auto& make) { return make(leaves, leaf, label); });
    results[leaf] = label;
    if (outcome != Outcome::kOk) faults.Raise(leaf, outcome, ValueAt(leaves, leaf));
  }
};

/// A label that is an integer, a constant or the result of a comparison.
struct LabelOp : EncodingOperator {
  static constexpr std::string_view kName = "label";
  using DeferredKernels = KernelList<LabelKernel<float>, LabelKernel<int32_t>, LabelKernel<int64_t>>;

  LabelOp(const Params& params, Constants& constants)
      : type(LeafTypeNamed(params["type"].text)),
        method(MakeNamed<labels::Method>(params["method"].text, params, constants)) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    type == LeafType::kFloat32 ? RunAs<float>(run)
    : type == LeafType::kInt32 ? RunAs<int32_t>(run)
                               : RunAs<int64_t>(run);
  }

  template <class Label, Executor E>
  void RunAs(const NodeRun<E>& run) const {
    LabelKernel<Label> kernel{run.column.leaves, method, nullptr, run.LeafFaults()};
    kernel.results = static_cast<Label*>(AllocateEncoded(run, type, run.column.depth));
    run.executor.Defer(kernel.leaves.count, kernel);
  }

  static std::string Describe(const Fault& fault, const std::string& name) { return labels::Describe(fault, name); }

  LeafType type;
  labels::Method method;
};

/// A label or sample weight that is its number, as float32.
struct FloatLabelOp : EncodingOperator {
  static constexpr std::string_view kName = "floatLabel";
  using DeferredKernels = KernelList<NumberKernel>;

  FloatLabelOp(const Params& /*params*/, Constants& /*constants*/) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    NumberKernel kernel{run.column.leaves, {}, nullptr, run.faults};
    kernel.numbers = static_cast<float*>(AllocateEncoded(run, LeafType::kFloat32, 0));
    run.executor.Defer(kernel.leaves.count, kernel);
  }

  static std::string Describe(const Fault& fault, const std::string& name) { return labels::Describe(fault, name); }
};

}  // namespace serrate

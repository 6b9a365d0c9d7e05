#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ops/expression/scalar.h"
#include "ops/split.h"

namespace serrate {

/// An expression's values, whose faults now make bad rows.
struct Results {
  Scalars values;
  Faults faults;

  SERRATE_HOST_DEVICE void Raise(uint32_t leaf, const Scalar& fault) const {
    Faults own = faults;
    if (fault.input != Scalar::kNoInput) own.input = fault.input;
    own.Raise(leaf, static_cast<Outcome>(fault.detail), fault.ToValue());
  }
};

struct NumberResultsKernel {
  Results results;
  double* numbers;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const Scalar& value = results.values[leaf];
    if (value.kind == Scalar::kFault) results.Raise(leaf, value);
    numbers[leaf] = value.IsNumber() ? value.real() : kNan;
  }
};

struct IntegerResultsKernel {
  Results results;
  int64_t* integers;
  uint32_t* indices;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    Scalar value = results.values[leaf];
    if (value.kind == Scalar::kReal) value = value.WithNumber(value.real());
    if (value.kind == Scalar::kReal) {
      value = value.Fails(Magnitude(value.real()) < 0x1p53 ? Outcome::kNotAnInteger : Outcome::kInexactInteger);
    }
    if (value.kind == Scalar::kFault) results.Raise(leaf, value);
    integers[leaf] = value.integer();
    indices[leaf] = value.kind == Scalar::kInteger ? leaf : kNoIndex;
  }
};

/// With no `bytes`, puts each text's size in `offsets`. With them, writes each at its offset.
struct TextResultsKernel {
  Results results;
  uint32_t* offsets;
  uint8_t* bytes;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const Scalar& value = results.values[leaf];
    KeyBuffer buffer;
    Bytes text = value.kind == Scalar::kText ? value.text() : Bytes{};
    const Outcome outcome = value.kind == Scalar::kText ? Outcome::kOk : value.ToKey(buffer, text);
    if (outcome != Outcome::kOk && outcome != Outcome::kMissing) results.Raise(leaf, value.Fails(outcome));
    if (bytes == nullptr) offsets[leaf] = text.size;
    if (bytes != nullptr && text.size > 0) memcpy(bytes + offsets[leaf], text.data, text.size);
  }
};

/// An expression's values as a column of the one type that its reader needs.
struct ResultOp : ExpressionOperator {
  static constexpr std::string_view kName = "result";
  using SingleKernels = KernelList<NumberResultsKernel, IntegerResultsKernel, TextResultsKernel>;

  ResultOp(const Params& params, Constants& constants)
      : ExpressionOperator(params, constants),
        type(params["as"].text == "number"    ? LeafType::kFloat64
             : params["as"].text == "integer" ? LeafType::kInt64
                                              : LeafType::kText),
        subject(params["subject"].text) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    E& executor = run.executor;
    Leaves& leaves = run.column.leaves;
    const uint32_t count = leaves.count;
    const Results results{Scalars(leaves), run.LeafFaults()};
    if (type == LeafType::kFloat64) {
      const NumberResultsKernel kernel{results, Scratch<double>(executor, count)};
      executor.ForEach(count, kernel);
      leaves = NumberLeaves(type, kernel.numbers, count);
    } else if (type == LeafType::kInt64) {
      const IntegerResultsKernel kernel{results, Scratch<int64_t>(executor, count), Scratch<uint32_t>(executor, count)};
      executor.ForEach(count, kernel);
      leaves = NumberLeaves(type, kernel.integers, count);
      leaves.indices = kernel.indices;
    } else {
      auto* offsets = Scratch<uint32_t>(executor, count + 1);
      executor.ForEach(count, TextResultsKernel{results, offsets, nullptr});
      ScanItems(executor, offsets, count, [=, &executor, &leaves](uint32_t size_bytes) {
        auto* bytes = Scratch<uint8_t>(executor, size_bytes);
        executor.ForEach(count, TextResultsKernel{results, offsets, bytes});
        leaves =
            SpansOf({.decimal = leaves.decimal, .data = bytes, .end_byte = size_bytes}, offsets, offsets + 1, count);
      });
    }
  }

  std::string Describe(const Fault& fault, const std::string& name) const;

  LeafType type;
  /// What errors call it.
  std::string subject;
};

}  // namespace serrate

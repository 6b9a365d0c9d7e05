// Where an expression's values come from: columns and constants.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ops/expression/scalar.h"
#include "ops/select.h"

namespace serrate {

/// What text is read as.
enum class Reading : uint8_t {
  kAsItIs,
  kNumber,
  kUnlessMissing,  // As it is, except that `NA` and its like are missing.
};

struct ReadKernel {
  Leaves leaves;
  Reading reading;
  uint16_t input;
  Scalar* results;

  SERRATE_HOST_DEVICE Scalar At(uint32_t leaf) const {
    if (leaves.type == LeafType::kScalar) return leaves.As<Scalar>()[leaf];
    const Scalar origin{.detail = static_cast<uint8_t>(leaves.decimal), .input = input};
    const Value value = ValueAt(leaves, leaf);
    if (value.kind == Value::kInteger) return origin.WithWide(value.integer);
    return value.kind == Value::kReal ? origin.WithNumber(value.real) : origin.WithText(value.text);
  }

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const Scalar value = At(leaf);
    const bool is_dropped =
        reading == Reading::kUnlessMissing && value.kind == Scalar::kText && SpellsMissing(value.text());
    results[leaf] = reading == Reading::kNumber ? ToNumber(value) : is_dropped ? Scalar{} : value;
  }

  /// The same for that many leaves, with a loop of its own for each common type.
  void RunOnHost(uint32_t count) const;
};

/// A column, or an expression's own values, as scalars.
struct ReadOp : ExpressionOperator {
  static constexpr std::string_view kName = "read";
  using SingleKernels = KernelList<ReadKernel>;

  ReadOp(const Params& params, Constants& constants)
      : ExpressionOperator(params, constants),
        reading(params["as"].text == "number"          ? Reading::kNumber
                : params["as"].text == "unlessMissing" ? Reading::kUnlessMissing
                                                       : Reading::kAsItIs) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    for (uint32_t depth = 0; depth < run.column.depth; ++depth) {
      run.executor.Then([run, depth] { TidyLevel(run.executor, run.column, depth, {}, run.faults); });
    }
    run.executor.Then([this, run] {
      Convert(run, run.column.leaves);
      if (run.column.weighted) Convert(run, run.column.weights);
    });
  }

  template <Executor E>
  void Convert(const NodeRun<E>& run, Leaves& leaves) const {
    ReadKernel kernel{leaves, reading, static_cast<uint16_t>(std::min<uint32_t>(run.faults.input, Scalar::kNoInput))};
    const uint32_t stored = leaves.type == LeafType::kScalar ? leaves.entry_count : leaves.count;
    kernel.results = AllocateScalars(run.executor, leaves, leaves.count, stored);
    if constexpr (E::kUsesHostMemory) {
      kernel.RunOnHost(stored);
    } else {
      run.executor.ForEach(stored, kernel);
    }
  }

  Reading reading;
};

/// One value for every row.
struct ConstantOp : ExpressionOperator {
  static constexpr std::string_view kName = "constant";

  ConstantOp(const Params& params, Constants& constants) : ExpressionOperator(params, constants) {
    Scalar scalar{.detail = static_cast<uint8_t>(DecimalMark::kPoint)};
    if (const Params* real = params.Find("real")) scalar = scalar.WithReal(real->number);
    if (const Params* text = params.Find("text")) scalar = scalar.WithText(constants.Copy(text->text));
    // These two come as text, which is exact.
    if (const Params* integer = params.Find("integer")) scalar = scalar.WithInteger(std::stoll(integer->text));
    if (const Params* time = params.Find("time")) scalar = ToNumber(scalar.WithText(BytesOf(time->text)));
    if (scalar.kind == Scalar::kFault) {
      throw Error(ErrorCode::kBadSpec, Quoted(params["time"].text) + ", in an expression, is no time. Correct it.");
    }
    value = constants.Copy(std::vector{scalar});
  }

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    run.column.leaves = {.type = LeafType::kScalar,
                         .count = run.column.rows,
                         .entry_count = 1,
                         .data = reinterpret_cast<const uint8_t*>(value)};
  }

  const Scalar* value;
};

}  // namespace serrate

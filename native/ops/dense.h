#pragma once

#include <cstdint>
#include <string>

#include "ops/numbers.h"
#include "ops/operator.h"

namespace serrate {

/// Leaves to the float32 values of a dense feature.
struct DenseOp : EncodingOperator {
  static constexpr std::string_view kName = "dense";
  using DeferredKernels = KernelList<NumberKernel>;

  DenseOp(const Params& params, Constants& constants)
      : numbers(ReadNumberRule(params["numbers"], constants)),
        width(params.Uint32("width")),
        is_sequence(params.Flag("isSequence")) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    NumberKernel kernel{run.column.leaves, numbers, nullptr, run.LeafFaults()};
    if constexpr (E::kUsesHostMemory) {
      if (run.is_only_tallied) {
        kernel.numbers = Scratch<float>(run.executor, kernel.leaves.count);
        auto* read = static_cast<double*>(AllocateEncoded(run, LeafType::kFloat64, is_sequence ? 1 : 0, width));
        return run.executor.ForEach(kernel.leaves.count, CheckNumbersKernel{kernel, read});
      }
    }
    // The innermost lists are all `width` long, so they need no offsets.
    kernel.numbers = static_cast<float*>(AllocateEncoded(run, LeafType::kFloat32, is_sequence ? 1 : 0, width));
    run.executor.Defer(kernel.leaves.count, kernel);
  }

  std::string Describe(const Fault& fault, const std::string& name) const {
    return fault.outcome == Outcome::kNotFinite ? numbers.Describe(fault.value, name) : DescribeValue(fault);
  }

  NumberRule numbers;
  uint32_t width;
  bool is_sequence;
};

}  // namespace serrate

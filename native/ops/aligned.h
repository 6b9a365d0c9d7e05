#pragma once

#include <cstdint>
#include <string>

#include "ops/operator.h"
#include "ops/select.h"

namespace serrate {

struct CountStepsKernel {
  ListItems steps;
  uint32_t* counts;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const { counts[row] = steps(row).count; }
};

struct AlignedKernel {
  const uint32_t* own;
  const uint32_t* other;
  /// Each is to lose its last step, after which one step is as good as none.
  bool drops_last_step;
  Faults faults;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    if (own[row] == other[row] || (drops_last_step && own[row] + other[row] == 1)) return;
    faults.Raise(row, Outcome::kRefused, IntegerValue({own[row]}));
  }
};

/// Each row's count of steps, before `maxLength` can hide it.
struct CountStepsOp : ShapingOperator {
  static constexpr std::string_view kName = "countSteps";
  static constexpr bool kOwnsResult = true;
  using SingleKernels = KernelList<CountStepsKernel>;

  CountStepsOp(const Params& params, Constants& /*constants*/) : padding(params.Uint32("padding")) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    const uint32_t rows = run.column.rows;
    auto* counts = run.arena.template Allocate<uint32_t>(rows);
    run.executor.ForEach(rows, CountStepsKernel{{run.column.levels[0], {}, {.padding = padding}}, counts});
    run.column = {.rows = rows, .leaves = NumberLeaves(LeafType::kUint32, counts, rows)};
  }

  uint32_t padding;
};

/// Faults the rows where two counts of steps differ.
struct CheckAlignedOp : ShapingOperator {
  static constexpr std::string_view kName = "checkAligned";
  using SingleKernels = KernelList<AlignedKernel>;

  CheckAlignedOp(const Params& params, Constants& /*constants*/)
      : other_name(params["otherName"].text), drops_last_step(params.Flag("dropsLastStep")) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    const Leaves& own = run.Input(0).leaves;
    const Leaves& other = run.Input(1).leaves;
    run.executor.ForEach(own.count,
                         AlignedKernel{own.As<uint32_t>(), other.As<uint32_t>(), drops_last_step, run.faults});
  }

  std::string Describe(const Fault& fault, const std::string& name) const {
    return Quoted(name) + " is aligned with " + Quoted(other_name) +
           ", and has another count of steps: " + Show(fault.value) + ". Give both a value for every step.";
  }

  std::string other_name;
  bool drops_last_step;
};

}  // namespace serrate

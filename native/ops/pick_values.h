#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ops/operator.h"

namespace serrate {

/// Saved encoders depend on it.
SERRATE_HOST_DEVICE inline uint32_t FoldOf(const Leaves& row_hashes, uint32_t row, uint32_t folds) {
  return static_cast<uint32_t>(MultiplyHigh(row_hashes.As<uint64_t>()[row_hashes.EntryOf(row)], folds));
}

/// The ids of a row to their values.
struct PickValuesKernel {
  Level outer;
  Level inner;
  const int32_t* ids;
  /// Where there are none, every row takes the first of an id's values.
  Leaves row_hashes;
  uint32_t folds;
  const double* values;
  double* picked;

  SERRATE_HOST_DEVICE uint32_t FirstLeafOf(uint32_t row) const { return inner.At(outer.At(row)); }

  SERRATE_HOST_DEVICE uint32_t FoldAt(uint32_t row) const {
    return row_hashes.data == nullptr ? 0 : FoldOf(row_hashes, row, folds);
  }

  /// A bad key has no id, and any value will do.
  SERRATE_HOST_DEVICE const double* ValuesAt(uint32_t leaf) const {
    return values + uint64_t{folds} * (ids[leaf] < 0 ? 0 : ids[leaf]);
  }

  [[gnu::always_inline]] void Prefetch(uint32_t row) const {
    const uint32_t fold = FoldAt(row);
    const uint32_t end = FirstLeafOf(row + 1);
    for (uint32_t leaf = FirstLeafOf(row); leaf < end; ++leaf) FetchAhead(ValuesAt(leaf) + fold);
  }

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    const uint32_t fold = FoldAt(row);
    const uint32_t end = FirstLeafOf(row + 1);
    for (uint32_t leaf = FirstLeafOf(row); leaf < end; ++leaf) picked[leaf] = ValuesAt(leaf)[fold];
  }
};

/// The int32 ids of a lookup to the doubles of a key statistic, which has `folds` of them for each id. A second input,
/// of row hashes, chooses among those, and otherwise `fold` does.
struct PickValuesOp : ShapingOperator {
  static constexpr std::string_view kName = "pickValues";
  static constexpr bool kDefers = true;
  using DeferredKernels = KernelList<PickValuesKernel>;

  PickValuesOp(const Params& params, Constants& constants) : folds(params.Uint32("folds")) {
    const std::shared_ptr<const std::vector<double>>& array = params["values"].array;
    values = constants.shared().For(array)(array->data(), array->size()) + params.Uint32("fold");
  }

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    Column& column = run.column;
    auto* picked = Scratch<double>(run.executor, column.leaves.count);
    const Leaves row_hashes = run.inputs.size() > 1 ? run.Input(1).leaves : Leaves{};
    run.executor.Defer(column.rows, PickValuesKernel{column.levels[0], column.levels[1], column.leaves.As<int32_t>(),
                                                     row_hashes, folds, values, picked});
    column.leaves = NumberLeaves(LeafType::kFloat64, picked, column.leaves.count);
  }

  uint32_t folds;
  const double* values;
};

}  // namespace serrate

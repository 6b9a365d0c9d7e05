#pragma once

#include <cstdint>

#include "core/executor.h"
#include "ops/operator.h"

namespace serrate {

struct TextSizesKernel {
  Leaves leaves;
  uint32_t* sizes;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const { sizes[row] = leaves.TextAt(row).size; }
};

struct CopyTextKernel {
  Leaves leaves;
  const uint32_t* offsets;
  uint8_t* bytes;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    const Bytes text = leaves.TextAt(row);
    if (text.size > 0) memcpy(bytes + offsets[row], text.data, text.size);
  }
};

/// Turns a column of text cells, or of packed Arrow cells, into lists of bytes, which are cut, shuffled and assembled
/// like any encoded column.
struct KeepTextOp : EncodingOperator {
  static constexpr std::string_view kName = "keepText";
  using SingleKernels = KernelList<TextSizesKernel>;
  using DeferredKernels = KernelList<CopyTextKernel>;

  KeepTextOp(const Params& /*params*/, Constants& /*constants*/) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    const Leaves cells = run.column.leaves;
    auto* offsets = run.arena.template Allocate<uint32_t>(cells.count + 1);
    run.executor.ForEach(cells.count, TextSizesKernel{cells, offsets});
    ScanItems(run.executor, offsets, cells.count, [=](uint32_t size_bytes) {
      auto* bytes = run.arena.template Allocate<uint8_t>(size_bytes);
      run.executor.Defer(cells.count, CopyTextKernel{cells, offsets, bytes});
      run.column = {.rows = cells.count, .depth = 1, .leaves = NumberLeaves(LeafType::kUint8, bytes, size_bytes)};
      run.column.levels[0] = Level{.offsets = offsets, .count = cells.count};
    });
  }
};

}  // namespace serrate

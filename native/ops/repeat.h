// A value that all rows share is one row, and becomes many only where it meets theirs, or once it is encoded.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "ops/operator.h"
#include "ops/select.h"

namespace serrate {

struct RepeatBytesKernel {
  const uint8_t* from;
  size_t size_bytes;
  uint8_t* to;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const { memcpy(to + row * size_bytes, from, size_bytes); }
};

struct RepeatOffsetsKernel {
  Level level;
  uint32_t* offsets;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    if (row == 0) offsets[0] = 0;
    const uint32_t first = row * level.At(level.count);
    for (uint32_t list = 1; list <= level.count; ++list) offsets[row * level.count + list] = first + level.At(list);
  }
};

struct RepeatIndicesKernel {
  Selection entries;
  uint32_t* indices;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    for (uint32_t leaf = 0; leaf < entries.count; ++leaf) indices[row * entries.count + leaf] = entries[leaf];
  }
};

/// Plain numbers stay plain, as encoded columns and scalars must. Other leaves share their entries.
template <Executor E>
void RepeatLeaves(E& executor, Leaves& leaves, uint32_t rows, Arena& arena) {
  const Leaves one = leaves;
  leaves.count = CheckItemCount(uint64_t{one.count} * rows);
  if (one.count == 0 || (one.type == LeafType::kScalar && one.entry_count == 1)) return;
  if (SizeOf(one.type) > 0 && one.indices == nullptr && one.validity.bits == nullptr) {
    const size_t size_bytes = size_t{one.count} * SizeOf(one.type);
    const RepeatBytesKernel kernel{one.data, size_bytes, arena.Allocate<uint8_t>(size_bytes * rows)};
    executor.ForEach(rows, kernel);
    leaves.data = kernel.to;
    leaves.entry_count = leaves.count;
  } else {
    const RepeatIndicesKernel kernel{{one.indices, one.count}, arena.Allocate<uint32_t>(leaves.count)};
    executor.ForEach(rows, kernel);
    leaves.indices = kernel.indices;
  }
}

/// Turns a column of one row, with no null lists, into one of that many.
template <Executor E>
void RepeatRow(E& executor, Column& column, uint32_t rows, Arena& arena) {
  column.rows = rows;
  RepeatLeaves(executor, column.leaves, rows, arena);
  if (column.weighted) RepeatLeaves(executor, column.weights, rows, arena);
  for (uint32_t depth = 0; depth < column.depth; ++depth) {
    Level& level = column.levels[depth];
    const uint32_t count = CheckItemCount(uint64_t{level.count} * rows);
    const RepeatOffsetsKernel kernel{level, arena.Allocate<uint32_t>(size_t{count} + 1)};
    executor.ForEach(rows, kernel);
    level = {kernel.offsets, count};
  }
}

/// Gives its first input, which is one row or an expression's constant, as many rows as its second has.
struct RepeatOp : ShapingOperator {
  static constexpr std::string_view kName = "repeat";
  using SingleKernels = KernelList<RepeatBytesKernel, RepeatOffsetsKernel, RepeatIndicesKernel>;

  RepeatOp(const Params& /*params*/, Constants& /*constants*/) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    if (run.column.rows > 1) run.column.leaves.count = 1;
    for (uint32_t depth = 0; depth < run.column.depth; ++depth) {
      run.executor.Then([run, depth] { TidyLevel(run.executor, run.column, depth, {}, run.faults); });
    }
    run.executor.Then([run] { RepeatRow(run.executor, run.column, run.Input(1).rows, run.executor.scratch()); });
  }
};

}  // namespace serrate

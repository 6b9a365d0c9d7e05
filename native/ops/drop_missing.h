#pragma once

#include <cstdint>

#include "core/executor.h"
#include "ops/id_output.h"

namespace serrate {

template <class Id>
struct CountPresentKernel {
  Level lists;
  const Id* ids;
  uint32_t* counts;

  SERRATE_HOST_DEVICE void operator()(uint32_t list) const {
    uint32_t count = 0;
    for (uint32_t leaf = lists.At(list); leaf < lists.At(list + 1); ++leaf) count += ids[leaf] == kNoId ? 0 : 1;
    counts[list] = count;
  }
};

template <class Id>
struct KeepPresentKernel {
  Level lists;
  const Id* ids;
  const float* weights;
  const uint32_t* offsets;
  Id* kept_ids;
  float* kept_weights;

  SERRATE_HOST_DEVICE void operator()(uint32_t list) const {
    uint32_t to = offsets[list];
    for (uint32_t leaf = lists.At(list); leaf < lists.At(list + 1); ++leaf) {
      if (ids[leaf] == kNoId) continue;
      if (weights != nullptr) kept_weights[to] = weights[leaf];
      kept_ids[to++] = ids[leaf];
    }
  }
};

/// Takes kNoId out of the innermost lists of an encoded column. A scalar column becomes one of lists.
template <class Id, Executor E>
void DropMissing(E& executor, Column& column, Arena& arena) {
  if (column.depth == 0) column.levels[column.depth++] = {.count = column.rows};
  Level& lists = column.levels[column.depth - 1];
  auto* offsets = arena.Allocate<uint32_t>(lists.count + 1);
  // With room for every id, no kernel need wait for the total.
  const KeepPresentKernel<Id> keep{lists,
                                   column.leaves.As<Id>(),
                                   column.weighted ? column.weights.As<float>() : nullptr,
                                   offsets,
                                   arena.Allocate<Id>(column.leaves.count),
                                   column.weighted ? arena.Allocate<float>(column.leaves.count) : nullptr};
  lists.offsets = offsets;
  executor.ForEach(lists.count, CountPresentKernel<Id>{keep.lists, keep.ids, offsets});
  ScanItems(executor, offsets, lists.count, [&column, keep](uint32_t total) {
    column.leaves = NumberLeaves(column.leaves.type, keep.kept_ids, total);
    if (column.weighted) column.weights = NumberLeaves(LeafType::kFloat32, keep.kept_weights, total);
  });
  executor.Defer(lists.count, keep);
}

}  // namespace serrate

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
  const Id* ids = column.leaves.As<Id>();
  auto* offsets = arena.Allocate<uint32_t>(lists.count + 1);
  executor.ForEach(lists.count, CountPresentKernel<Id>{lists, ids, offsets});
  const uint32_t total = ScanItems(executor, offsets, lists.count);
  auto* kept_ids = arena.Allocate<Id>(total);
  float* kept_weights = column.weighted ? arena.Allocate<float>(total) : nullptr;
  const float* weights = column.weighted ? column.weights.As<float>() : nullptr;
  executor.ForEach(lists.count, KeepPresentKernel<Id>{lists, ids, weights, offsets, kept_ids, kept_weights});
  lists.offsets = offsets;
  column.leaves = NumberLeaves(column.leaves.type, kept_ids, total);
  if (column.weighted) column.weights = NumberLeaves(LeafType::kFloat32, kept_weights, total);
}

}  // namespace serrate

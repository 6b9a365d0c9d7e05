#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/executor.h"
#include "ops/select.h"
#include "sampling/catalog.h"
#include "sampling/sampling.h"

namespace serrate {

/// What a sampler works with. Arrays are in the executor's memory.
template <Executor E>
struct DrawContext {
  E& executor;
  /// Lasts as long as the batch.
  Arena& arena;
  const Sampling& sampling;
  const CatalogView& catalog;
  const DrawKey& draw_key;
  uint32_t rows;
  /// Throws where that many rows and item rows would not fit int32 offsets. Call it before allocating for them.
  std::function<void(uint64_t rows, uint64_t item_rows)> check_fits;
};

/// A sampler's whole result is row numbers.
struct Draws {
  /// The input row behind each row of the batch. The input rows come first, except for given pairs.
  Selection origins;
  /// The item behind each item row.
  Selection items;
  /// The rows, and the item rows, from this on are negatives.
  uint32_t first_negative = kNoIndex;
  /// Where not 0, the item rows are instead runs of this size: a target, of that input row, and its negatives.
  uint32_t target_stride = 0;
  const uint32_t* target_rows = nullptr;
  /// The sampler's own array in the batch: hard negatives' indices, targets a row, or negative edges.
  Selection indices;
  /// The pairs of an input row and an item row that are one item.
  Selection hits;
  /// Where set, the weight that the negatives were not drawn from: for each target, or once for the batch.
  const uint64_t* excluded_weights = nullptr;
  bool excludes_by_target = false;
  /// Exclusion left under a tenth of the weight.
  bool is_scarce = false;
};

/// A batch's draws come one after another, so these wait.
template <class T, Executor E>
std::vector<T> Downloaded(E& executor, const T* numbers, size_t count) {
  std::vector<T> host;
  executor.Fetch(numbers, count, [&](const T* fetched) { host.assign(fetched, fetched + count); });
  executor.Settle();
  return host;
}

template <Executor E>
uint64_t ScannedTotal(E& executor, uint32_t* counts, uint32_t count) {
  uint64_t total = 0;
  executor.Scan(counts, count, [&](uint64_t scanned) { total = scanned; });
  executor.Settle();
  return total;
}

}  // namespace serrate

#pragma once

#include <cstdint>

#include "ops/gather.h"
#include "sampling/accidental_hits.h"
#include "sampling/draw_items.h"
#include "sampling/exclusion.h"

namespace serrate {

struct HardNegatives {
  const uint32_t* users;
  const uint32_t* starts;
  uint32_t known_users;
  uint32_t most;

  SERRATE_HOST_DEVICE uint32_t CountOf(uint32_t row) const {
    const uint32_t count = users[row] < known_users ? starts[users[row] + 1] - starts[users[row]] : 0;
    return count < most ? count : most;
  }
};

struct CountHardKernel {
  HardNegatives hard;
  uint32_t* counts;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const { counts[row] = hard.CountOf(row); }
};

struct FillHardKernel {
  HardNegatives hard;
  const uint32_t* hard_items;
  const uint32_t* offsets;
  uint32_t* items;
  uint32_t* pairs;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    for (uint32_t rank = 0, at = offsets[row]; at < offsets[row + 1]; ++rank, ++at) {
      items[at] = hard_items[hard.starts[hard.users[row]] + rank];
      pairs[size_t{2} * at] = row;
      pairs[size_t{2} * at + 1] = rank;
    }
  }
};

/// The item rows are the input's, the batch's shared negatives, and each row's hard negatives.
template <Executor E>
Draws DrawNegatives(const DrawContext<E>& context, const uint32_t* own_items, const uint32_t* users) {
  E& executor = context.executor;
  const Sampling& sampling = context.sampling;
  const uint32_t rows = context.rows;
  const HardNegatives hard{users, context.catalog.hard_starts, sampling.catalog->hard.users(), sampling.hard_count};
  uint32_t* hard_offsets = nullptr;
  uint64_t hard_rows = 0;
  if (sampling.hard_count > 0) {
    hard_offsets = Scratch<uint32_t>(executor, rows + 1);
    executor.ForEach(rows, CountHardKernel{hard, hard_offsets});
    hard_rows = ScannedTotal(executor, hard_offsets, rows);
  }
  const uint64_t item_rows = uint64_t{rows} + sampling.count + hard_rows;
  context.check_fits(rows, item_rows);
  const uint32_t pair_numbers = CheckItemCount(2 * hard_rows);

  auto* items = context.arena.template Allocate<uint32_t>(item_rows);
  auto* pairs = context.arena.template Allocate<uint32_t>(pair_numbers);
  Draws draws{{nullptr, rows}, {items, static_cast<uint32_t>(item_rows)}, rows};
  draws.indices = Selection{pairs, pair_numbers};
  executor.Copy(items, own_items, rows * sizeof(uint32_t));
  executor.Flush();
  if (hard_rows > 0) {
    executor.ForEach(
        rows, FillHardKernel{hard, context.catalog.hard_items, hard_offsets, items + rows + sampling.count, pairs});
  }
  if (sampling.count == 0) return draws;
  const Exclusion exclusion = ExcludedBy(context, own_items, users, rows);
  draws.excluded_weights = exclusion.weight;
  if (sampling.excludes_positives) {
    const uint64_t total = context.catalog.weights.total;
    executor.Fetch(exclusion.weight, 1,
                   [&, total](const uint64_t* weight) { draws.is_scarce = total - *weight <= (total - 1) / 10; });
  }
  DrawItems(context, exclusion.items, sampling.count, {items + rows, 1, 1});
  if (sampling.exclude == Sampling::Exclude::kNone) draws.hits = FindAccidentalHits(context, items);
  executor.Settle();
  return draws;
}

}  // namespace serrate

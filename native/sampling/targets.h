#pragma once

#include <cstdint>

#include "sampling/draw_items.h"
#include "sampling/exclusion.h"
#include "sampling/own_negatives.h"

namespace serrate {

struct CountTargetsKernel {
  Level steps;
  bool targets_every_step;
  uint32_t* counts;
  uint32_t* offsets;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    const uint32_t length = steps.At(row + 1) - steps.At(row);
    offsets[row] = counts[row] = length == 0 ? 0 : targets_every_step ? length - 1 : 1;
  }
};

/// A row's targets are its last steps.
struct FillTargetsKernel {
  Level steps;
  const uint32_t* step_items;
  const uint32_t* offsets;
  uint32_t stride;
  uint32_t* targets;
  uint32_t* target_rows;
  uint32_t* items;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    for (uint32_t at = offsets[row]; at < offsets[row + 1]; ++at) {
      items[size_t{at} * stride] = targets[at] = step_items[steps.At(row + 1) - (offsets[row + 1] - at)];
      target_rows[at] = row;
    }
  }
};

/// The item rows are each target of the sequences, followed by its own negatives.
template <Executor E>
Draws DrawTargets(const DrawContext<E>& context, const Column& sequences) {
  E& executor = context.executor;
  Arena& arena = context.arena;
  const uint32_t rows = context.rows;
  const uint32_t count = context.sampling.count;
  auto* counts = arena.Allocate<uint32_t>(rows);
  auto* offsets = Scratch<uint32_t>(executor, rows + 1);
  executor.ForEach(rows, CountTargetsKernel{sequences.levels[0], context.sampling.targets_every_step, counts, offsets});
  const uint32_t target_count = CheckItemCount(ScannedTotal(executor, offsets, rows));
  const uint32_t stride = count + 1;
  context.check_fits(rows, uint64_t{target_count} * stride);

  auto* targets = Scratch<uint32_t>(executor, target_count);
  auto* target_rows = arena.Allocate<uint32_t>(target_count);
  auto* items = arena.Allocate<uint32_t>(size_t{target_count} * stride);
  executor.ForEach(rows, FillTargetsKernel{sequences.levels[0], sequences.leaves.As<uint32_t>(), offsets, stride,
                                           targets, target_rows, items});
  Draws draws{{nullptr, rows}, {items, target_count * stride}, kNoIndex, stride, target_rows, {counts, rows}};
  if (count == 0 || target_count == 0) return draws;
  const Sampling::Exclude exclude = context.sampling.exclude;
  if (exclude == Sampling::Exclude::kBatch) {
    const Exclusion exclusion = ExcludedBy(context, targets, nullptr, target_count);
    DrawItems(context, exclusion.items, target_count * count, {items + 1, count, stride});
    draws.excluded_weights = exclusion.weight;
    return draws;
  }
  const bool by_row = exclude == Sampling::Exclude::kRow;
  const ExclusionLists lists =
      by_row ? ListExclusions(context, sequences.levels[0], sequences.leaves.As<uint32_t>(), sequences.leaves.count)
      : exclude == Sampling::Exclude::kTarget ? ListExclusions(context, {.count = target_count}, targets, target_count)
                                              : ExclusionLists{};
  const OwnNegativesKernel draw{context.catalog.weights,
                                context.draw_key.KeyFor(DrawKey::kDraws),
                                target_rows,
                                offsets,
                                lists,
                                by_row,
                                count,
                                items,
                                arena.Allocate<uint64_t>(target_count),
                                NewFlag(executor)};
  executor.ForEach(target_count, draw);
  if (Downloaded(executor, draw.has_failed, 1)[0] != 0) {
    throw Error(ErrorCode::kBadData,
                R"(nothing is left to draw: a row excludes every item that weighs more than 0. Use )"
                R"(more items, or set "exclude" to "target" or "none".)");
  }
  draws.excluded_weights = draw.excluded_weights;
  draws.excludes_by_target = true;
  return draws;
}

}  // namespace serrate

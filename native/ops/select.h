#pragma once

#include <cstdint>
#include <memory>

#include "core/executor.h"
#include "ops/faults.h"

namespace serrate {

/// What becomes of each list of a level. A null list always becomes an empty one.
struct ListRule {
  /// Longer lists lose their first items, or their last where `keeps_first`.
  uint32_t max_length = UINT32_MAX;
  bool keeps_first = false;
  /// An empty list gets this many null items, for `fill` to replace.
  uint32_t padding = 0;
  /// Whether a list of any length but `padding` and 0 is a fault.
  bool is_fixed_width = false;

  bool ChangesNothing() const { return max_length == UINT32_MAX && padding == 0; }
};

/// Some items of a level, by number. kNoIndex selects a null.
struct Selection {
  /// With none, every item is selected in order.
  const uint32_t* indices = nullptr;
  uint32_t count = 0;

  SERRATE_HOST_DEVICE uint32_t operator[](uint32_t at) const { return indices == nullptr ? at : indices[at]; }
};

/// The items that one selected list keeps.
struct ListItems {
  Level level;
  Selection lists;
  ListRule rule;

  struct Range {
    /// kNoIndex for padding.
    uint32_t begin;
    uint32_t count;
    /// The length before padding or cutting.
    uint32_t found;
  };

  SERRATE_HOST_DEVICE Range operator()(uint32_t at) const {
    const uint32_t list = lists[at];
    const bool is_present = list != kNoIndex && level.validity.Has(list);
    const uint32_t found = is_present ? level.At(list + 1) - level.At(list) : 0;
    if (found == 0 || (rule.is_fixed_width && found != rule.padding)) return {kNoIndex, rule.padding, found};
    const uint32_t count = found < rule.max_length ? found : rule.max_length;
    return {level.At(list) + (rule.keeps_first ? 0 : found - count), count, found};
  }
};

struct CountItemsKernel {
  ListItems items;
  uint32_t* counts;
  uint8_t* changed;
  Faults faults;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const ListItems::Range range = items(at);
    counts[at] = range.count;
    if (range.found > 0 && range.begin == kNoIndex) faults.Raise(at, Outcome::kRefused, IntegerValue({range.found}));
    if (range.count != range.found) *changed = 1;
  }
};

struct FillItemsKernel {
  ListItems items;
  const uint32_t* offsets;
  uint32_t* indices;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const ListItems::Range range = items(at);
    uint32_t* to = indices + offsets[at];
    for (uint32_t i = 0; i < range.count; ++i) to[i] = range.begin == kNoIndex ? kNoIndex : range.begin + i;
  }
};

struct ComposeIndicesKernel {
  const uint32_t* outer;
  const uint32_t* inner;
  uint32_t* composed;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    composed[at] = outer[at] == kNoIndex ? kNoIndex : inner[outer[at]];
  }
};

template <Executor E>
void SelectLeaves(E& executor, Leaves& leaves, Selection selection) {
  if (leaves.indices != nullptr) {
    auto* composed = Scratch<uint32_t>(executor, selection.count);
    executor.ForEach(selection.count, ComposeIndicesKernel{selection.indices, leaves.indices, composed});
    selection.indices = composed;
  }
  leaves.indices = selection.indices;
  leaves.count = selection.count;
}

/// Keeps the selected lists of one level, as the rule says, and all that lies below them. No value is copied.
template <Executor E>
void SelectLists(E& executor, Column& column, uint32_t depth, Selection selection, ListRule rule,
                 const Faults& faults) {
  if (depth == column.depth) {
    SelectLeaves(executor, column.leaves, selection);
    if (column.weighted) SelectLeaves(executor, column.weights, selection);
    return;
  }
  const uint32_t count = selection.count;
  const ListItems items{column.levels[depth], selection, rule};
  auto* offsets = Scratch<uint32_t>(executor, count + 1);
  uint8_t* changed = NewFlag(executor);
  executor.ForEach(count, CountItemsKernel{items, offsets, changed, faults.Below(column, depth)});
  column.levels[depth] = {.offsets = offsets, .count = count};
  const auto has_changed = std::make_shared<bool>();
  executor.Fetch(changed, 1, [has_changed](const uint8_t* flag) { *has_changed = *flag != 0; });
  ScanItems(executor, offsets, count, [=, &executor, &column](uint32_t total) {
    // A null list that covers items changes the total alone.
    const uint32_t below = depth + 1 < column.depth ? column.levels[depth + 1].count : column.leaves.count;
    if (selection.indices == nullptr && total == below && !*has_changed) return;
    auto* indices = Scratch<uint32_t>(executor, total);
    executor.ForEach(count, FillItemsKernel{items, offsets, indices});
    SelectLists(executor, column, depth + 1, {indices, total}, {}, faults);
  });
}

/// Applies a rule to every list of a level, and leaves it without nulls.
template <Executor E>
void TidyLevel(E& executor, Column& column, uint32_t depth, const ListRule& rule, const Faults& faults) {
  const Level& level = column.levels[depth];
  if (level.validity.bits == nullptr && rule.ChangesNothing()) return;
  SelectLists(executor, column, depth, {.count = level.count}, rule, faults);
}

template <Executor E>
void SelectRows(E& executor, Column& column, Selection rows) {
  column.rows = rows.count;
  SelectLists(executor, column, 0, rows, {}, {});
}

}  // namespace serrate

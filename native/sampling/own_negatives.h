#pragma once

#include <cstdint>

#include "core/heap_sort.h"
#include "sampling/draws.h"

namespace serrate {

/// Lists of items that some targets must not draw: one for each row, or for each target. Each list has the places
/// [At(list), At(list + 1)) of every array, and fills the first `counts[list]` of them, except in `filters`.
struct ExclusionLists {
  Level lists;
  /// Distinct and ascending.
  uint32_t* items;
  uint32_t* counts;
  /// For each item, its weight and that of the items before it in the list.
  uint64_t* sums;
  /// A bit for each item, by its hash, which spares nearly every draw a search.
  uint32_t* filters;

  SERRATE_HOST_DEVICE uint32_t& FilterOf(uint32_t list, uint32_t item, uint32_t& bit) const {
    const uint64_t hash = item * uint64_t{0x9E3779B97F4A7C15};
    bit = 1U << (hash >> 27 & 31);
    return filters[lists.At(list) + ((hash >> 32) * (lists.At(list + 1) - lists.At(list)) >> 32)];
  }

  /// The list must not be empty.
  SERRATE_HOST_DEVICE bool Has(uint32_t list, uint32_t item) const {
    uint32_t bit = 0;
    if ((FilterOf(list, item, bit) & bit) == 0) return false;
    const uint32_t* own = items + lists.At(list);
    const uint32_t up_to = CountUpTo(own, counts[list], item);
    return up_to > 0 && own[up_to - 1] == item;
  }

  SERRATE_HOST_DEVICE uint64_t WeightOf(uint32_t list) const { return sums[lists.At(list) + counts[list] - 1]; }

  /// The item at a position on the line of weights with the list's items cut out.
  SERRATE_HOST_DEVICE uint32_t ItemAt(uint32_t list, const WeightsView& weights, uint64_t position) const {
    const uint32_t first = lists.At(list);
    uint32_t passed = 0;
    for (uint32_t end = counts[list]; passed < end;) {
      const uint32_t middle = passed + (end - passed) / 2;
      weights.Start(items[first + middle] + 1) - sums[first + middle] <= position ? passed = middle + 1 : end = middle;
    }
    return weights.ItemAt(position + (passed == 0 ? 0 : sums[first + passed - 1]));
  }
};

struct ListExclusionsKernel {
  ExclusionLists excluded;
  const uint32_t* given;
  WeightsView weights;

  SERRATE_HOST_DEVICE void operator()(uint32_t list) const {
    const uint32_t first = excluded.lists.At(list);
    const uint32_t end = excluded.lists.At(list + 1);
    for (uint32_t at = first; at < end; ++at) {
      excluded.items[at] = given[at];
      excluded.filters[at] = 0;
    }
    HeapSort(excluded.items + first, end - first);
    uint32_t kept = first;
    uint64_t sum = 0;
    for (uint32_t at = first; at < end; ++at) {
      const uint32_t item = excluded.items[at];
      if (kept > first && excluded.items[kept - 1] == item) continue;
      uint32_t bit = 0;
      uint32_t& filter = excluded.FilterOf(list, item, bit);
      filter |= bit;
      excluded.items[kept] = item;
      excluded.sums[kept++] = sum += weights.Of(item);
    }
    excluded.counts[list] = kept - first;
  }
};

/// Draws one target's negatives. An excluded item is replaced by an exact draw from the rest, so each of those comes
/// with its share of their weight. The randomness follows the target's row and its place there, and no other row.
struct OwnNegativesKernel {
  WeightsView weights;
  RandomKey key;
  const uint32_t* target_rows;
  /// Where each row's targets start.
  const uint32_t* row_offsets;
  /// With no items, nothing is excluded.
  ExclusionLists excluded;
  bool has_list_a_row;
  uint32_t count;
  uint32_t* items;
  /// For each target, the weight that it could not draw.
  uint64_t* excluded_weights;
  uint8_t* has_failed;

  SERRATE_HOST_DEVICE void operator()(uint32_t target) const {
    const uint32_t row = target_rows[target];
    const RandomKey own_key = key[row][target - row_offsets[row]];
    uint32_t* negatives = items + size_t{target} * (count + 1) + 1;
    for (uint32_t draw = 0; draw < count; ++draw) negatives[draw] = weights.Draw(own_key[draw]);
    const uint32_t list = has_list_a_row ? row : target;
    const uint64_t left =
        weights.total - (excluded_weights[target] = excluded.items == nullptr ? 0 : excluded.WeightOf(list));
    if (left == 0) *has_failed = 1;
    for (uint32_t draw = 0; draw < count && left > 0 && left < weights.total; ++draw) {
      if (excluded.Has(list, negatives[draw]))
        negatives[draw] = excluded.ItemAt(list, weights, own_key[draw][1].Below(left));
    }
  }
};

template <Executor E>
ExclusionLists ListExclusions(const DrawContext<E>& context, Level lists, const uint32_t* items, uint32_t item_count) {
  E& executor = context.executor;
  const ExclusionLists excluded{lists, Scratch<uint32_t>(executor, item_count),
                                Scratch<uint32_t>(executor, lists.count), Scratch<uint64_t>(executor, item_count),
                                Scratch<uint32_t>(executor, item_count)};
  executor.ForEach(lists.count, ListExclusionsKernel{excluded, items, context.catalog.weights});
  return excluded;
}

}  // namespace serrate

#pragma once

#include <cstdint>

#include "core/heap_sort.h"
#include "sampling/draws.h"
#include "sampling/item_set.h"

namespace serrate {

/// The shared negatives that are one item, as a linked list from that item's slot. Links count from 1, and 0 ends one.
struct NegativeLists {
  ItemSet set;
  uint32_t* heads;
  uint32_t* links;

  SERRATE_HOST_DEVICE uint32_t FirstOf(uint32_t item) const { return heads[set.SlotOf(item)]; }
};

struct LinkNegativesKernel {
  NegativeLists lists;
  const uint32_t* negatives;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    lists.links[at] = Exchange(lists.heads + lists.set.SlotOf(negatives[at]), at + 1);
  }
};

/// With no `pairs`, counts each row's hits. With them, writes its pairs in the order of their item rows.
struct HitsKernel {
  NegativeLists lists;
  const uint32_t* own_items;
  uint32_t first_negative;
  uint32_t* offsets;
  uint32_t* pairs = nullptr;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    if (pairs != nullptr && offsets[row] == offsets[row + 1]) return;
    uint32_t hits = 0;
    bool is_sorted = true;
    for (uint32_t link = lists.FirstOf(own_items[row]); link != 0; link = lists.links[link - 1], ++hits) {
      if (pairs == nullptr) continue;
      // The CPU links them in order, so that it finds them last to first.
      uint32_t* pair = pairs + size_t{2} * (offsets[row + 1] - 1 - hits);
      pair[0] = row;
      pair[1] = first_negative + link - 1;
      is_sorted = is_sorted && lists.links[link - 1] < link;
    }
    if (pairs == nullptr) offsets[row] = hits;
    if (!is_sorted) HeapSort(pairs + size_t{2} * offsets[row] + 1, hits, 2);
  }
};

/// The pairs of an input row and a shared negative's item row that are one item. `items` is that of every item row.
template <Executor E>
Selection FindAccidentalHits(const DrawContext<E>& context, const uint32_t* items) {
  E& executor = context.executor;
  const uint32_t rows = context.rows;
  const uint32_t count = context.sampling.count;
  const ItemSet set = NewItemSet(executor, std::min(count, context.catalog.weights.items));
  const NegativeLists lists{set, Scratch<uint32_t>(executor, size_t{set.last_slot} + 1),
                            Scratch<uint32_t>(executor, count)};
  executor.Zero(lists.heads, (size_t{set.last_slot} + 1) * sizeof(uint32_t));
  executor.ForEach(count, AddItemsKernel{items + rows, set});
  executor.ForEach(count, LinkNegativesKernel{lists, items + rows});
  HitsKernel hits{lists, items, rows, Scratch<uint32_t>(executor, rows + 1)};
  executor.ForEach(rows, hits);
  const uint64_t numbers = 2 * ScannedTotal(executor, hits.offsets, rows);
  if (numbers > kMaxItems) {
    throw Error(ErrorCode::kLimit, "the batch has " + std::to_string(numbers / 2) +
                                       " accidental hits, more than int32 offsets can address. Use smaller batches, or "
                                       "draw fewer negatives.");
  }
  hits.pairs = context.arena.template Allocate<uint32_t>(numbers);
  executor.ForEach(rows, hits);
  return {hits.pairs, static_cast<uint32_t>(numbers)};
}

}  // namespace serrate

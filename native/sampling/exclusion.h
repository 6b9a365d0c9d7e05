#pragma once

#include <algorithm>
#include <cstdint>

#include "sampling/draws.h"
#include "sampling/item_set.h"

namespace serrate {

/// The items that a batch must not draw.
struct Exclusion {
  ItemSet items;
  WeightsView weights;
  /// The sum of their weights.
  uint64_t* weight = nullptr;

  /// Returns the weight that is still to be added.
  SERRATE_HOST_DEVICE uint64_t Add(uint32_t item) const { return items.Add(item) ? weights.Of(item) : 0; }
};

/// Gives one row of each user the count of that user's positives, and the user's other rows 0.
struct CountPositivesKernel {
  const uint32_t* users;
  const uint32_t* starts;
  uint32_t known_users;
  ItemSet seen;
  uint32_t* counts;
  uint32_t* offsets;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    const uint32_t user = users[row];
    offsets[row] = counts[row] = user < known_users && seen.Add(user) ? starts[user + 1] - starts[user] : 0;
  }
};

/// Excludes each row's own item and its user's positives, each where given.
struct ExcludeKernel {
  Exclusion exclusion;
  const uint32_t* own_items;
  CountPositivesKernel positives;
  const uint32_t* positive_items;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    uint64_t weight = own_items == nullptr ? 0 : exclusion.Add(own_items[row]);
    for (uint32_t at = 0; positives.counts != nullptr && at < positives.counts[row]; ++at) {
      weight += exclusion.Add(positive_items[positives.starts[positives.users[row]] + at]);
    }
    if (weight > 0) AtomicAdd(exclusion.weight, weight);
  }
  [[gnu::always_inline]] void Prefetch(uint32_t row) const {
    if (own_items == nullptr) return;
    FetchAhead(exclusion.items.slots + exclusion.items.HomeOf(own_items[row]));
    if (exclusion.weights.starts != nullptr) FetchAhead(exclusion.weights.starts + own_items[row]);
  }
};

/// The items of some rows and their users' positives, as far as the sampler excludes them. It lasts as long as the
/// batch's draws, and its weight as long as the batch.
template <Executor E>
Exclusion ExcludedBy(const DrawContext<E>& context, const uint32_t* items, const uint32_t* users, uint32_t rows) {
  E& executor = context.executor;
  const Sampling& sampling = context.sampling;
  const CatalogView& catalog = context.catalog;
  const bool excludes_batch = sampling.exclude == Sampling::Exclude::kBatch;
  ExcludeKernel exclude{{{}, catalog.weights, context.arena.template Allocate<uint64_t>(1)},
                        excludes_batch ? items : nullptr};
  executor.Zero(exclude.exclusion.weight, sizeof(uint64_t));
  uint64_t most = excludes_batch ? rows : 0;
  if (sampling.excludes_positives) {
    exclude.positives = {users,
                         catalog.positive_starts,
                         sampling.catalog->positives.users(),
                         NewItemSet(executor, rows),
                         Scratch<uint32_t>(executor, rows),
                         Scratch<uint32_t>(executor, rows + 1)};
    exclude.positive_items = catalog.positive_items;
    executor.ForEach(rows, exclude.positives);
    most += ScannedTotal(executor, exclude.positives.offsets, rows);
  }
  exclude.exclusion.items = NewItemSet(executor, std::min(most, uint64_t{catalog.weights.items} + 1));
  if (most > 0) executor.ForEach(rows, exclude);
  return exclude.exclusion;
}

}  // namespace serrate

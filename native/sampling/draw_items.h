#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sampling/draws.h"
#include "sampling/item_set.h"

namespace serrate {

/// Where draws go: in runs of `run`, each starting `stride` after the last.
struct DrawPlaces {
  uint32_t* first;
  uint32_t run;
  uint32_t stride;

  SERRATE_HOST_DEVICE uint32_t& operator[](uint32_t draw) const {
    return first[run == stride ? draw : draw / run * stride + draw % run];
  }
};

/// Alias draws for a draw before it turns to the exact search.
constexpr uint32_t kAliasAttempts = 8;

/// Every first attempt, in a loop with no branches, so that their cache misses overlap.
struct FirstDrawKernel {
  WeightsView weights;
  RandomKey key;
  DrawPlaces places;

  SERRATE_HOST_DEVICE void operator()(uint32_t draw) const { places[draw] = weights.Draw(key[draw][0]); }
  [[gnu::always_inline]] void Prefetch(uint32_t draw) const {
    if (weights.aliases != nullptr) FetchAhead(weights.aliases + key[draw][0].Below(weights.items));
  }
};

/// Draws again for an excluded item, and leaves kNoIndex when the attempts run out.
struct RedrawKernel {
  FirstDrawKernel first;
  ItemSet excluded;
  uint8_t* has_failed;

  SERRATE_HOST_DEVICE void operator()(uint32_t draw) const {
    uint32_t& item = first.places[draw];
    for (uint32_t attempt = 1; excluded.Has(item); ++attempt) {
      if (attempt == kAliasAttempts) {
        item = kNoIndex;
        *has_failed = 1;
        return;
      }
      item = first.weights.Draw(first.key[draw][attempt]);
    }
  }
  [[gnu::always_inline]] void Prefetch(uint32_t draw) const {
    const WeightsView& weights = first.weights;
    if (weights.aliases != nullptr && excluded.Has(first.places[draw])) {
      FetchAhead(weights.aliases + first.key[draw][1].Below(weights.items));
    }
  }
};

/// Draws a position on the line of weights with the excluded items cut out, so it needs no rejection.
struct ExactDrawKernel {
  FirstDrawKernel first;
  /// Where each cut is on the shortened line, and how much the first so many cuts took.
  const uint64_t* cuts;
  const uint64_t* cut_weights;
  uint32_t cut_count;
  uint64_t weight_left;

  SERRATE_HOST_DEVICE void operator()(uint32_t draw) const {
    if (first.places[draw] != kNoIndex) return;
    const uint64_t position = first.key[draw][kAliasAttempts].Below(weight_left);
    first.places[draw] = first.weights.ItemAt(position + cut_weights[CountUpTo(cuts, cut_count, position)]);
  }
};

template <Executor E>
void DrawExactly(const DrawContext<E>& context, const FirstDrawKernel& first, uint32_t count, ItemSet set) {
  std::vector<uint32_t> excluded = Downloaded(context.executor, set.slots, size_t{set.last_slot} + 1);
  std::erase(excluded, 0);
  for (uint32_t& slot : excluded) --slot;
  const WeightsView weights = context.sampling.catalog->weights.View();
  std::sort(excluded.begin(), excluded.end());
  std::vector<uint64_t> cuts;
  std::vector<uint64_t> cut_weights{0};
  for (const uint32_t item : excluded) {
    cuts.push_back(weights.Start(item) - cut_weights.back());
    cut_weights.push_back(cut_weights.back() + weights.Of(item));
  }
  if (cut_weights.back() == weights.total) {
    throw Error(
        ErrorCode::kBadData,
        "nothing is left to draw: the batch excludes every item that weighs more than 0. Use smaller batches or "
        "more items, or exclude less.");
  }
  E& executor = context.executor;
  executor.ForEach(count, ExactDrawKernel{first, Place(executor, cuts.data(), cuts.size()),
                                          Place(executor, cut_weights.data(), cut_weights.size()),
                                          static_cast<uint32_t>(cuts.size()), weights.total - cut_weights.back()});
}

/// Draws items by weight, with replacement, and never an excluded one. That set may hold the count of items.
template <Executor E>
void DrawItems(const DrawContext<E>& context, ItemSet excluded, uint32_t count, DrawPlaces places) {
  if (count == 0) return;
  E& executor = context.executor;
  const FirstDrawKernel first{context.catalog.weights, context.draw_key.KeyFor(DrawKey::kDraws), places};
  executor.ForEach(count, first);
  if (excluded.slots == nullptr) return;
  uint8_t* has_failed = NewFlag(executor);
  executor.ForEach(count, RedrawKernel{first, excluded, has_failed});
  if (Downloaded(executor, has_failed, 1)[0] != 0) DrawExactly(context, first, count, excluded);
}

}  // namespace serrate

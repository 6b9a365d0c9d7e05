#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

#include "sampling/draws.h"

namespace serrate {

/// An edge that gets negatives. The edges of a relation are a run of these, in the batch's order.
struct PairedEdge {
  uint32_t edge;
  uint32_t first_of_relation;
  uint32_t relation_edges;
  /// For each side: the edge that stands here in the donors' order, and where this edge stands in it.
  std::array<uint32_t, 2> donors;
  std::array<uint32_t, 2> turns;
};

struct EdgePairsKernel {
  const PairedEdge* edges;
  uint32_t count;
  bool excludes_self;
  uint32_t* pairs;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const PairedEdge own = edges[at];
    const uint32_t donors = own.relation_edges - (excludes_self ? 1 : 0);
    for (uint32_t side = 0; side < 2; ++side) {
      uint32_t* pair = pairs + size_t{2} * count * (own.first_of_relation + at + side * own.relation_edges);
      for (uint32_t draw = 0; draw < count; ++draw, pair += 2) {
        uint32_t turn = draw % donors;
        if (excludes_self && turn >= own.turns[side]) ++turn;
        pair[side] = edges[own.first_of_relation + turn].donors[side];
        pair[1 - side] = own.edge;
      }
    }
  }
};

inline std::vector<PairedEdge> ShuffleDonors(const std::vector<uint32_t>& relations, RandomKey key,
                                             bool excludes_self) {
  std::vector<uint32_t> order(relations.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return relations[a] < relations[b]; });
  std::vector<PairedEdge> edges;
  for (uint32_t begin = 0, end = 0; begin < order.size(); begin = end) {
    const uint32_t relation = relations[order[begin]];
    while (end < order.size() && relations[order[end]] == relation) ++end;
    if (excludes_self && end - begin == 1) continue;
    const auto first = static_cast<uint32_t>(edges.size());
    for (uint32_t at = begin; at < end; ++at) edges.push_back({order[at], first, end - begin});
    for (uint32_t side = 0; side < 2; ++side) {
      const std::vector<uint32_t> shuffled = ShuffledOrder(key[relation][side], end - begin);
      for (uint32_t turn = 0; turn < shuffled.size(); ++turn) {
        edges[first + turn].donors[side] = edges[first + shuffled[turn]].edge;
        edges[first + shuffled[turn]].turns[side] = turn;
      }
    }
  }
  return edges;
}

/// In-batch negatives, as pairs of the edge that gives the left node and the edge that gives the right.
template <Executor E>
Draws DrawEdgePairs(const DrawContext<E>& context, const uint32_t* relations) {
  E& executor = context.executor;
  const Sampling& sampling = context.sampling;
  context.check_fits(uint64_t{2} * context.rows, 0);
  Draws draws{{nullptr, context.rows}};
  if (sampling.count == 0) return draws;
  const std::vector<PairedEdge> edges = ShuffleDonors(Downloaded(executor, relations, context.rows),
                                                      context.draw_key.KeyFor(DrawKey::kDraws), sampling.excludes_self);
  const uint32_t numbers = CheckItemCount(uint64_t{4} * edges.size() * sampling.count);
  auto* pairs = context.arena.template Allocate<uint32_t>(numbers);
  executor.ForEach(static_cast<uint32_t>(edges.size()), EdgePairsKernel{Place(executor, edges.data(), edges.size()),
                                                                        sampling.count, sampling.excludes_self, pairs});
  draws.indices = Selection{pairs, numbers};
  return draws;
}

}  // namespace serrate

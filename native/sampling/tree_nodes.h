#pragma once

#include <cstdint>
#include <vector>

#include "sampling/draws.h"
#include "sampling/kept_levels.h"

namespace serrate {

/// A level that a batch uses.
struct KeptLevel {
  uint32_t level;
  uint32_t first_node;
  uint32_t end_node;
  uint32_t drawable_nodes;
  /// Its negatives for each row, and how many come before them.
  uint32_t count;
  uint32_t first_negative;
};

/// The three blocks of an expanded batch: input rows, positives and negatives.
struct TreeBlocks {
  const KeptLevel* levels;
  /// The last kept level is that of the leaves, which has no positive.
  uint32_t positives_per_row;
  uint32_t negatives_per_row;
  uint32_t rows;
  uint32_t* nodes;
  uint32_t* origins;

  SERRATE_HOST_DEVICE uint32_t PathPlace(uint32_t row, uint32_t kept) const {
    return kept == positives_per_row ? row : rows + row * positives_per_row + kept;
  }
  SERRATE_HOST_DEVICE uint32_t NegativesPlace(uint32_t row) const {
    return rows * (1 + positives_per_row) + row * negatives_per_row;
  }
};

/// Moves every row's node up to one kept level. A launch for each level lets the rows' cache misses overlap.
struct ClimbKernel {
  TreeBlocks blocks;
  const uint32_t* leaves;
  const uint32_t* parents;
  uint32_t kept;
  uint32_t steps;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    uint32_t node = steps == 0 ? leaves[row] : blocks.nodes[blocks.PathPlace(row, kept + 1)];
    for (uint32_t step = 0; step < steps; ++step) node = parents[node];
    blocks.nodes[blocks.PathPlace(row, kept)] = node;
    blocks.origins[blocks.PathPlace(row, kept)] = row;
  }
};

/// Each draw is a position on the level's line of weights with the row's own node and the earlier draws cut out.
/// Putting the cuts back, last first, gives the node, so nothing is ever rejected.
struct TreeNegativesKernel {
  TreeBlocks blocks;
  WeightsView weights;
  RandomKey key;
  /// For weighted nodes: a place for each row of the batch, which holds where that negative was cut out.
  uint64_t* cuts;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    const uint32_t first = blocks.NegativesPlace(row);
    const RandomKey row_key = key[row];
    for (uint32_t at = 0; at < blocks.negatives_per_row; ++at) blocks.origins[first + at] = row;
    for (uint32_t kept = 0; kept <= blocks.positives_per_row; ++kept) {
      const KeptLevel level = blocks.levels[kept];
      const uint32_t own = blocks.nodes[blocks.PathPlace(row, kept)];
      const uint32_t others = level.drawable_nodes - (weights.Of(own) > 0 ? 1 : 0);
      for (uint32_t done = 0; done < level.count; done += others) {
        const uint32_t count = level.count - done < others ? level.count - done : others;
        const uint32_t at = level.first_negative + done;
        cuts == nullptr ? DrawAlike(level, own, {row_key, at, count}, blocks.nodes + first + at)
                        : DrawWeighted(level, own, {row_key, at, count}, blocks.nodes + first + at, cuts + first + at);
      }
    }
  }

  /// Draws that are distinct.
  struct Round {
    RandomKey key;
    uint32_t first_draw;
    uint32_t count;

    SERRATE_HOST_DEVICE uint64_t Below(uint32_t draw, uint64_t limit) const {
      return key[first_draw + draw].Below(limit);
    }
  };

  SERRATE_HOST_DEVICE static void DrawAlike(const KeptLevel& level, uint32_t own, Round round, uint32_t* nodes) {
    const uint32_t others = level.end_node - level.first_node - 1;
    for (uint32_t draw = 0; draw < round.count; ++draw) {
      nodes[draw] = level.first_node + static_cast<uint32_t>(round.Below(draw, others - draw));
    }
    for (uint32_t draw = round.count; draw-- > 0;) {
      uint32_t node = nodes[draw];
      for (uint32_t earlier = draw; earlier-- > 0;) node += node >= nodes[earlier] ? 1 : 0;
      nodes[draw] = node + (node >= own ? 1 : 0);
    }
  }

  SERRATE_HOST_DEVICE void DrawWeighted(const KeptLevel& level, uint32_t own, Round round, uint32_t* nodes,
                                        uint64_t* own_cuts) const {
    const uint64_t start = weights.Start(level.first_node);
    uint64_t left = weights.Start(level.end_node) - start - weights.Of(own);
    for (uint32_t draw = 0; draw < round.count; ++draw) {
      const uint64_t drawn = start + round.Below(draw, left);
      uint64_t position = drawn;
      for (uint32_t earlier = draw; earlier-- > 0;) {
        if (position >= own_cuts[earlier]) position += weights.Of(nodes[earlier]);
      }
      if (position >= weights.Start(own)) position += weights.Of(own);
      nodes[draw] = weights.ItemAt(position);
      own_cuts[draw] = drawn - (position - weights.Start(nodes[draw]));
      left -= weights.Of(nodes[draw]);
    }
  }
};

/// The rows are the input's, each row's ancestors, and each row's negatives. Every level with negatives has at least
/// two nodes that can be drawn.
template <Executor E>
Draws DrawTreeNodes(const DrawContext<E>& context, const uint32_t* leaves) {
  E& executor = context.executor;
  const Sampling& sampling = context.sampling;
  const Catalog& tree = *sampling.catalog;
  std::vector<KeptLevel> levels;
  uint64_t negatives = 0;
  for (const uint32_t level : DrawLevels(sampling, context.draw_key.KeyFor(DrawKey::kLevels))) {
    levels.push_back({level, tree.level_starts[level], tree.level_starts[level + 1], tree.drawable_nodes[level],
                      sampling.level_counts[level], CheckItemCount(negatives)});
    negatives += sampling.level_counts[level];
  }
  const uint32_t rows = context.rows;
  const uint64_t expanded = rows * (levels.size() + negatives);
  context.check_fits(expanded, expanded);

  const auto positives = static_cast<uint32_t>(levels.size() - 1);
  const TreeBlocks blocks{Place(executor, levels.data(), levels.size()),
                          positives,
                          static_cast<uint32_t>(negatives),
                          rows,
                          context.arena.template Allocate<uint32_t>(expanded),
                          context.arena.template Allocate<uint32_t>(expanded)};
  for (uint32_t kept = positives + 1; kept-- > 0;) {
    const uint32_t steps = kept == positives ? 0 : levels[kept + 1].level - levels[kept].level;
    executor.ForEach(rows, ClimbKernel{blocks, leaves, context.catalog.parents, kept, steps});
  }
  const WeightsView& weights = context.catalog.weights;
  executor.ForEach(rows,
                   TreeNegativesKernel{blocks, weights, context.draw_key.KeyFor(DrawKey::kDraws),
                                       weights.starts == nullptr ? nullptr : Scratch<uint64_t>(executor, expanded)});
  const auto count = static_cast<uint32_t>(expanded);
  return {{blocks.origins, count}, {blocks.nodes, count}, rows * (1 + positives)};
}

}  // namespace serrate

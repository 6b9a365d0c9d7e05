#pragma once

#include <cstdint>

#include "sampling/draws.h"

namespace serrate {

/// The labels of expanded rows: 1 for the positives, and then 0.
struct ExpandedLabelsKernel {
  LeafType type;
  uint32_t positives;
  void* labels;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const int32_t label = at < positives ? 1 : 0;
    if (type == LeafType::kFloat32) static_cast<float*>(labels)[at] = static_cast<float>(label);
    if (type == LeafType::kInt32) static_cast<int32_t*>(labels)[at] = label;
    if (type == LeafType::kInt64) static_cast<int64_t*>(labels)[at] = label;
  }
};

/// For a negative, the chance with which it was drawn. For any other item row, its share of the whole weight.
struct ProbabilitiesKernel {
  WeightsView weights;
  Draws draws;
  /// Where the shared negatives end.
  uint32_t end_drawn;
  float* probabilities;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const uint32_t target = draws.target_stride == 0 ? 0 : at / draws.target_stride;
    const bool is_drawn =
        draws.target_stride == 0 ? at >= draws.first_negative && at < end_drawn : at > target * draws.target_stride;
    const uint64_t left =
        weights.total - (is_drawn ? draws.excluded_weights[draws.excludes_by_target ? target : 0] : 0);
    // The logarithm of 0 would be of no use to a loss.
    const uint64_t weight = weights.Of(draws.items.indices[at]);
    // Weights are below 2^63, and signed integers convert faster.
    probabilities[at] =
        static_cast<float>(static_cast<double>(static_cast<int64_t>(weight == 0 ? weights.least : weight)) /
                           static_cast<double>(static_cast<int64_t>(left)));
  }
  [[gnu::always_inline]] void Prefetch(uint32_t at) const {
    if (weights.starts != nullptr) FetchAhead(weights.starts + draws.items.indices[at]);
  }
};

/// Where each slot of some edges is among all their left nodes followed by all their right nodes.
struct SlotsKernel {
  uint32_t edges;
  uint32_t* nodes;

  SERRATE_HOST_DEVICE void operator()(uint32_t slot) const { nodes[slot] = slot % 2 * edges + slot / 2; }
};

inline Column NumberColumn(LeafType type, const void* numbers, uint32_t rows) {
  return {.rows = rows, .leaves = NumberLeaves(type, numbers, rows)};
}

/// Rows that hold empty lists, or else `width` zeros.
template <Executor E>
Column BlankColumn(const DrawContext<E>& context, LeafType type, uint32_t width, bool holds_lists, uint32_t rows) {
  const size_t size_bytes = holds_lists ? (size_t{rows} + 1) * sizeof(uint32_t) : size_t{rows} * width * SizeOf(type);
  auto* zeros = context.arena.template Allocate<uint8_t>(size_bytes);
  context.executor.Zero(zeros, size_bytes);
  Column column{.rows = rows, .width = width, .leaves = NumberLeaves(type, zeros, holds_lists ? 0 : rows * width)};
  if (holds_lists) column.levels[column.depth++] = Level{reinterpret_cast<const uint32_t*>(zeros), rows};
  return column;
}

}  // namespace serrate

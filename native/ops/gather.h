#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "core/executor.h"
#include "ops/pieces.h"
#include "ops/select.h"

namespace serrate {

/// Joins measured pieces of one output into a column, by Flush. There must be at least one.
template <Executor E>
Column Concatenate(E& executor, std::span<const Piece> pieces, Arena& arena) {
  const Column& model = *pieces[0].column;
  Column joined{.width = model.width, .weighted = model.weighted};
  uint64_t rows = 0;
  uint64_t steps = 0;
  uint64_t items = 0;
  for (const Piece& piece : pieces) {
    joined.depth = std::max(joined.depth, piece.column->depth);
    rows += piece.rows.size();
    steps += piece.steps.size();
    items += piece.items.size();
  }
  joined.rows = CheckItemCount(rows);
  const uint32_t leaves = CheckItemCount(items * model.width);

  for (uint32_t depth = 0; depth < joined.depth; ++depth) {
    const uint32_t count = CheckItemCount(depth == 0 ? rows : steps);
    auto* offsets = arena.Allocate<uint32_t>(count + 1);
    joined.levels[depth] = {.offsets = offsets, .count = count};
    executor.Zero(offsets++, sizeof(uint32_t));
    uint32_t base = 0;
    for (const Piece& piece : pieces) {
      const ItemRange lists = depth == 0 ? piece.rows : piece.steps;
      executor.Defer(lists.size(), RebaseKernel{piece.column->levels[depth], {}, lists.begin, base, offsets});
      offsets += lists.size();
      base += (depth == 0 ? piece.steps : piece.items).size();
    }
  }
  for (const auto member : {&Column::leaves, &Column::weights}) {
    if (member == &Column::weights && !model.weighted) break;
    const LeafType type = (model.*member).type;
    auto* to = arena.Allocate<uint8_t>(size_t{leaves} * SizeOf(type));
    joined.*member = NumberLeaves(type, to, leaves);
    for (const Piece& piece : pieces) to = CopyItems(executor, to, piece.column->*member, piece.items, model.width);
  }
  return joined;
}

/// One number for each index.
template <class T>
struct GatherKernel {
  const T* from;
  Selection chosen;
  T* to;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const { to[at] = from[chosen[at]]; }
  [[gnu::always_inline]] void Prefetch(uint32_t at) const { FetchAhead(from + chosen[at]); }
};

/// A run of items for each start.
struct GatherRunsKernel {
  const uint8_t* from;
  size_t from_bytes;
  Selection starts;
  size_t item_bytes;
  uint8_t* to;
  Level to_runs;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const uint8_t* source = from + starts[at] * item_bytes;
    uint8_t* target = to + to_runs.At(at) * item_bytes;
    const size_t size_bytes = (to_runs.At(at + 1) - to_runs.At(at)) * item_bytes;
#ifdef __CUDA_ARCH__
    if (item_bytes % sizeof(uint32_t) == 0) {
      for (size_t word = 0; word < size_bytes / sizeof(uint32_t); ++word) {
        reinterpret_cast<uint32_t*>(target)[word] = reinterpret_cast<const uint32_t*>(source)[word];
      }
      return;
    }
#endif
    if (size_bytes > 0) memcpy(target, source, size_bytes);
  }

  /// A short run may straddle two cache lines.
  [[gnu::always_inline]] void Prefetch(uint32_t at) const {
    constexpr size_t kShortRunBytes = 31;
    FetchAhead(from + starts[at] * item_bytes);
    FetchAhead(from + starts[at] * item_bytes + kShortRunBytes);
  }
};

/// Where each chosen list starts, and how many of its items are taken.
struct MeasureListsKernel {
  const uint32_t* offsets;
  Selection chosen;
  bool drops_last;
  uint32_t* starts;
  uint32_t* counts;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const uint32_t list = chosen[at];
    const uint32_t start = offsets[list];
    const uint32_t count = offsets[list + 1] - start;
    starts[at] = start;
    counts[at] = count - (drops_last && count > 0 ? 1 : 0);
  }
  [[gnu::always_inline]] void Prefetch(uint32_t at) const { FetchAhead(offsets + chosen[at]); }
};

struct ListItemsKernel {
  const uint32_t* starts;
  const uint32_t* offsets;
  uint32_t* items;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    for (uint32_t item = offsets[at]; item < offsets[at + 1]; ++item) items[item] = starts[at] + (item - offsets[at]);
  }
};

/// Chosen rows of an encoded column, measured but not yet copied.
struct Picks {
  /// The levels and counts of the result, with the source's numbers.
  Column shape;
  uint32_t source_leaves;
  /// The source's item at which each of the innermost lists starts, or each row where there are none.
  Selection starts;
};

inline void SetItemCount(Column& shape, uint32_t items) {
  shape.leaves.count = shape.leaves.entry_count = CheckItemCount(uint64_t{items} * shape.width);
  if (shape.weighted) shape.weights.count = shape.weights.entry_count = shape.leaves.count;
}

template <Executor E>
void PickLists(E& executor, Picks& picks, uint32_t depth, bool drops_last, Arena& arena, Arena& work) {
  const Selection lists = picks.starts;
  auto* offsets = arena.Allocate<uint32_t>(lists.count + 1);
  auto* starts = work.Allocate<uint32_t>(lists.count);
  Level& level = picks.shape.levels[depth];
  executor.ForEach(lists.count, MeasureListsKernel{level.offsets, lists, drops_last, starts, offsets});
  level = {.offsets = offsets, .count = lists.count};
  picks.starts.indices = starts;
  ScanItems(executor, offsets, lists.count, [=, &executor, &picks, &arena, &work](uint32_t items) {
    if (depth + 1 == picks.shape.depth) return SetItemCount(picks.shape, items);
    auto* steps = Scratch<uint32_t>(executor, items);
    executor.ForEach(lists.count, ListItemsKernel{starts, offsets, steps});
    picks.starts = {steps, items};
    PickLists(executor, picks, depth + 1, false, arena, work);
  });
}

/// Fills in `picks`, in steps. Rows may come in any order and repeat. `chosen` must last as long as the picks, and so
/// must `work`, which holds what the shape itself does not need.
template <Executor E>
void Pick(E& executor, const Column& column, Selection chosen, bool drops_last_step, Arena& arena, Arena& work,
          Picks& picks) {
  picks = {column, column.leaves.count, chosen};
  picks.shape.rows = chosen.count;
  if (column.depth == 0) return SetItemCount(picks.shape, chosen.count);
  PickLists(executor, picks, 0, drops_last_step, arena, work);
}

/// Writes a piece's numbers or weights, by Flush, and returns the place after them.
template <Executor E>
uint8_t* WriteItems(E& executor, uint8_t* to, const Piece& piece, Leaves Column::*member) {
  const Leaves& from = piece.column->*member;
  if (piece.picks == nullptr) return CopyItems(executor, to, from, piece.items, piece.column->width);
  const uint32_t leaf_bytes = SizeOf(from.type);
  const auto& [shape, source_leaves, starts] = *piece.picks;
  const size_t item_bytes = size_t{leaf_bytes} * shape.width;
  if (shape.depth == 0 && leaf_bytes == sizeof(uint64_t) && shape.width == 1) {
    executor.Defer(starts.count, GatherKernel<uint64_t>{from.As<uint64_t>(), starts, reinterpret_cast<uint64_t*>(to)});
  } else if (shape.depth == 0 && item_bytes == sizeof(uint32_t)) {
    executor.Defer(starts.count, GatherKernel<uint32_t>{from.As<uint32_t>(), starts, reinterpret_cast<uint32_t*>(to)});
  } else if (item_bytes > 0) {
    executor.Defer(starts.count, GatherRunsKernel{from.data, size_t{source_leaves} * leaf_bytes, starts, item_bytes, to,
                                                  shape.levels[shape.depth == 0 ? 0 : shape.depth - 1]});
  }
  return to + size_t{from.count} * leaf_bytes;
}

/// Replaces an encoded column by its chosen rows, in steps. Its numbers are there after the next Flush.
template <Executor E>
void Gather(E& executor, Column& column, Selection chosen, Arena& arena, bool drops_last_step = false) {
  const auto picks = std::make_shared<Picks>();
  Pick(executor, column, chosen, drops_last_step, arena, executor.scratch(), *picks);
  executor.Then([&, picks] {
    column = picks->shape;
    for (const auto member : {&Column::leaves, &Column::weights}) {
      if (member == &Column::weights && !column.weighted) break;
      Leaves& leaves = column.*member;
      auto* to = arena.Allocate<uint8_t>(size_t{leaves.count} * SizeOf(leaves.type));
      WriteItems(executor, to, WholePiece(picks->shape, picks.get()), member);
      leaves.data = to;
    }
  });
}

}  // namespace serrate

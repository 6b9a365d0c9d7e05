#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/executor.h"
#include "ops/pieces.h"
#include "ops/select.h"

namespace serrate {

/// Joins measured pieces of one output into a column. There must be at least one.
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
  executor.Flush();
  return joined;
}

/// One number for each index.
template <class T>
struct GatherKernel {
  const T* from;
  Selection chosen;
  T* to;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const { to[at] = from[chosen[at]]; }
};

/// A run of numbers for each index.
template <class T>
struct GatherRunsKernel {
  const T* from;
  Level from_runs;
  Selection chosen;
  uint32_t width;
  T* to;
  Level to_runs;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const T* source = from + size_t{from_runs.At(chosen[at])} * width;
    T* target = to + size_t{to_runs.At(at)} * width;
    const size_t count = size_t{to_runs.At(at + 1) - to_runs.At(at)} * width;
#ifdef __CUDA_ARCH__
    for (size_t i = 0; i < count; ++i) target[i] = source[i];
#else
    if (count > 0) memcpy(target, source, count * sizeof(T));
#endif
  }
};

/// Chosen rows of an encoded column, measured but not yet copied.
struct Picks {
  /// The levels and counts of the result, with the source's numbers.
  Column shape;
  /// The source's innermost lists, and which of them are taken.
  Level runs;
  Selection chosen;
};

/// Rows may come in any order and repeat. `chosen` must last as long as the result.
template <Executor E>
Picks Pick(E& executor, const Column& column, Selection chosen, bool drops_last_step, Arena& arena) {
  Column shape = column;
  shape.rows = chosen.count;
  uint32_t items = chosen.count;
  for (uint32_t depth = 0; depth < column.depth; ++depth) {
    const ListItems lists{column.levels[depth], chosen, ListRule{.drops_last = drops_last_step && depth == 0}};
    auto* offsets = arena.Allocate<uint32_t>(chosen.count + 1);
    executor.ForEach(chosen.count, CountItemsKernel{lists, offsets, Scratch<uint8_t>(executor, 1), {}});
    items = ScanItems(executor, offsets, chosen.count);
    shape.levels[depth] = {.offsets = offsets, .count = chosen.count};
    if (depth + 1 == column.depth) break;
    auto* steps = arena.Allocate<uint32_t>(items);
    executor.ForEach(chosen.count, FillItemsKernel{lists, offsets, steps});
    chosen = {steps, items};
  }
  shape.leaves.count = shape.leaves.entry_count = CheckItemCount(uint64_t{items} * column.width);
  if (shape.weighted) shape.weights.count = shape.weights.entry_count = shape.leaves.count;
  return {shape, column.levels[column.depth == 0 ? 0 : column.depth - 1], chosen};
}

template <class T, Executor E>
void GatherAs(E& executor, const Picks& picks, const Leaves& from, void* to) {
  const Column& shape = picks.shape;
  if (shape.depth == 0 && shape.width == 1) {
    executor.Defer(picks.chosen.count, GatherKernel<T>{from.As<T>(), picks.chosen, static_cast<T*>(to)});
  } else {
    executor.Defer(picks.chosen.count,
                   GatherRunsKernel<T>{from.As<T>(), picks.runs, picks.chosen, shape.width, static_cast<T*>(to),
                                       shape.levels[shape.depth == 0 ? 0 : shape.depth - 1]});
  }
}

/// Writes a piece's numbers or weights, by Flush, and returns the place after them.
template <Executor E>
uint8_t* WriteItems(E& executor, uint8_t* to, const Piece& piece, Leaves Column::*member) {
  const Leaves& from = piece.column->*member;
  if (piece.picks == nullptr) return CopyItems(executor, to, from, piece.items, piece.column->width);
  const uint32_t leaf_bytes = SizeOf(from.type);
  if (leaf_bytes == 8) GatherAs<uint64_t>(executor, *piece.picks, from, to);
  if (leaf_bytes == 4) GatherAs<uint32_t>(executor, *piece.picks, from, to);
  if (leaf_bytes == 1) GatherAs<uint8_t>(executor, *piece.picks, from, to);
  return to + size_t{from.count} * leaf_bytes;
}

/// The chosen rows of an encoded column. Its numbers are there after Flush.
template <Executor E>
Column Gather(E& executor, const Column& column, Selection chosen, Arena& arena) {
  const Picks picks = Pick(executor, column, chosen, /*drops_last_step=*/false, arena);
  Column gathered = picks.shape;
  for (const auto member : {&Column::leaves, &Column::weights}) {
    if (member == &Column::weights && !column.weighted) break;
    Leaves& leaves = gathered.*member;
    auto* to = arena.Allocate<uint8_t>(size_t{leaves.count} * SizeOf(leaves.type));
    WriteItems(executor, to, WholePiece(picks.shape, &picks), member);
    leaves.data = to;
  }
  return gathered;
}

}  // namespace serrate

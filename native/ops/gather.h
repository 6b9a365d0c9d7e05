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
  const uint32_t* indices;
  T* to;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const { to[at] = from[indices[at]]; }
};

/// A run of numbers for each index.
template <class T>
struct GatherRunsKernel {
  const T* from;
  Level from_runs;
  const uint32_t* indices;
  uint32_t width;
  T* to;
  Level to_runs;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const T* source = from + size_t{from_runs.At(indices[at])} * width;
    T* target = to + size_t{to_runs.At(at)} * width;
    const size_t count = size_t{to_runs.At(at + 1) - to_runs.At(at)} * width;
#ifdef __CUDA_ARCH__
    for (size_t i = 0; i < count; ++i) target[i] = source[i];
#else
    memcpy(target, source, count * sizeof(T));
#endif
  }
};

template <class T, Executor E>
void GatherAs(E& executor, const Leaves& from, Level from_runs, Selection chosen, uint32_t width, void* to,
              Level to_runs) {
  if (from_runs.offsets == nullptr && width == 1) {
    executor.Defer(chosen.count, GatherKernel<T>{from.As<T>(), chosen.indices, static_cast<T*>(to)});
  } else {
    executor.Defer(chosen.count,
                   GatherRunsKernel<T>{from.As<T>(), from_runs, chosen.indices, width, static_cast<T*>(to), to_runs});
  }
}

/// The chosen rows of an encoded column, in that order and with repeats. Its numbers are there after Flush.
template <Executor E>
Column Gather(E& executor, const Column& column, Selection chosen, Arena& arena) {
  Column gathered = column;
  gathered.rows = chosen.count;
  uint32_t items = chosen.count;
  for (uint32_t depth = 0; depth < column.depth; ++depth) {
    const ListItems lists{column.levels[depth], chosen, {}};
    auto* offsets = arena.Allocate<uint32_t>(chosen.count + 1);
    executor.ForEach(chosen.count, CountItemsKernel{lists, offsets, Scratch<uint8_t>(executor, 1), {}});
    items = ScanItems(executor, offsets, chosen.count);
    gathered.levels[depth] = {.offsets = offsets, .count = chosen.count};
    if (depth + 1 == column.depth) break;
    auto* steps = Scratch<uint32_t>(executor, items);
    executor.ForEach(chosen.count, FillItemsKernel{lists, offsets, steps});
    chosen = {steps, items};
  }

  const uint32_t leaves = CheckItemCount(uint64_t{items} * column.width);
  const uint32_t last = column.depth == 0 ? 0 : column.depth - 1;
  for (const auto member : {&Column::leaves, &Column::weights}) {
    if (member == &Column::weights && !column.weighted) break;
    const Leaves& from = column.*member;
    void* to = arena.Allocate<uint8_t>(size_t{leaves} * SizeOf(from.type));
    gathered.*member = NumberLeaves(from.type, to, leaves);
    const auto gather = SizeOf(from.type) == 8   ? GatherAs<uint64_t, E>
                        : SizeOf(from.type) == 4 ? GatherAs<uint32_t, E>
                                                 : GatherAs<uint8_t, E>;
    gather(executor, from, column.levels[last], chosen, column.width, to, gathered.levels[last]);
  }
  return gathered;
}

}  // namespace serrate

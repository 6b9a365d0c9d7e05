#pragma once

#include <cstdint>
#include <span>

#include "core/chunk.h"
#include "core/executor.h"
#include "graph/layout.h"
#include "ops/gather.h"

namespace serrate {

/// Fills `gathered` with the rows of the slices in `order`, by Flush.
template <Executor E>
void GatherSlices(E& executor, std::span<const Slice> slices, std::span<const uint32_t> order, EncodedChunk& gathered) {
  Pieces pieces = PiecesOf(slices, slices[0].chunk->columns.size());
  MeasurePieces(executor, pieces);
  executor.Settle();
  gathered.rows = static_cast<uint32_t>(order.size());
  gathered.columns.resize(pieces.size());
  const Selection chosen{Place(executor, order.data(), order.size()), gathered.rows};
  // The host joins each column in the last one's memory, which is still in cache. A GPU joins all in one launch.
  const size_t at_once = E::kUsesHostMemory ? 1 : pieces.size();
  for (size_t first = 0; first < pieces.size(); first += at_once) {
    const std::span<Column> columns = std::span(gathered.columns).subspan(first, at_once);
    for (size_t at = 0; at < at_once; ++at) columns[at] = Concatenate(executor, pieces[first + at], executor.scratch());
    executor.Flush();
    for (Column& column : columns) executor.Fork([&] { Gather(executor, column, chosen, gathered.arena); });
    executor.Settle();
    if constexpr (E::kUsesHostMemory) executor.scratch().Reset();
  }
}

}  // namespace serrate

#pragma once

#include <cstdint>

#include "core/arena.h"
#include "core/chunk.h"
#include "formats/arrow/arrow_array.h"

namespace serrate {

/// The rows [begin, end) as a chunk, after checking everything that those rows reach. Values stay where they are,
/// except for bools, view strings and the types of exact_text.h; list offsets and dictionary indices are rewritten into
/// the arena. An input's struct has one child, which is a step of its path. Kept columns are packed into the arena.
Chunk ImportRows(const ArrowBatch& batch, uint32_t begin, uint32_t end, Arena& arena);

/// How many rows make a block: `most_rows`, or fewer where rows are so long that it would not stay in cache.
uint32_t BlockRowsOf(const ArrowBatch& batch, uint32_t most_rows);

}  // namespace serrate

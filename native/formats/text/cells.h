#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/arena.h"
#include "core/chunk.h"
#include "formats/text/dialect.h"

namespace serrate {

/// Where the cells of one column lie in a block. Both are null for a column that no input reads.
struct CellSpans {
  uint32_t* begins = nullptr;
  uint32_t* ends = nullptr;
};

/// Finds and unquotes the cells of a raw chunk, whose text must have TextBuffer's padding. The chunk goes on borrowing
/// the text and the arena. Any other chunk is left as it is.
void FindCells(Chunk& chunk);

/// All of `text` may be read.
Column TextColumn(Bytes text, const uint32_t* begins, const uint32_t* ends, uint32_t rows, const Dialect& dialect);

/// Spans for each cell that an input reads, with room for that many rows.
std::vector<CellSpans> AllocateSpans(const Dialect& dialect, size_t rows, Arena& arena);

/// The vector route, for blocks with no quotes, blank lines or bad rows. Returns false for any other, leaving the text
/// and the chunk as they were.
bool ScanCleanRows(std::span<uint8_t> text, const Dialect& dialect, Arena& arena, std::vector<CellSpans>& spans,
                   Chunk& chunk);

/// The route for any block.
void ScanAnyRows(std::span<uint8_t> text, const Dialect& dialect, Arena& arena, std::vector<CellSpans>& spans,
                 Chunk& chunk);

}  // namespace serrate

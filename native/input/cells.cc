#include "input/cells.h"

#include <algorithm>

#include "input/text_buffer.h"

namespace serrate {
namespace {

/// The ends of the cells, with each that spells a missing value emptied.
const uint32_t* EndsWithoutMissing(const uint8_t* text, const CellSpans& spans, uint32_t rows, const Dialect& dialect,
                                   Arena& arena) {
  if (dialect.missing.empty()) return spans.ends;
  auto* ends = arena.Allocate<uint32_t>(rows);
  for (uint32_t row = 0; row < rows; ++row) {
    const Bytes cell{text + spans.begins[row], spans.ends[row] - spans.begins[row]};
    const bool is_missing =
        std::find(dialect.missing.begin(), dialect.missing.end(), TextOf(cell)) != dialect.missing.end();
    ends[row] = is_missing ? spans.begins[row] : spans.ends[row];
  }
  return ends;
}

}  // namespace

std::vector<CellSpans> AllocateSpans(const Dialect& dialect, size_t rows, Arena& arena) {
  // An odd number of cache lines, so that columns written side by side do not fight for one cache set.
  const size_t stride = RoundUp(rows, 32) + 16;
  std::vector<CellSpans> spans(dialect.cell_count);
  for (const uint32_t cell : dialect.cells) {
    if (spans[cell].begins == nullptr) {
      spans[cell] = {arena.Allocate<uint32_t>(stride), arena.Allocate<uint32_t>(stride)};
    }
  }
  return spans;
}

Chunk ReadCells(std::span<uint8_t> text, const Dialect& dialect, Arena& arena) {
  Chunk chunk;
  chunk.text_bytes = text.size();
  std::vector<CellSpans> spans;
  arena.Reset();
  if (!ScanCleanRows(text, dialect, arena, spans, chunk)) {
    arena.Reset();
    ScanAnyRows(text, dialect, arena, spans, chunk);
  }
  chunk.columns.reserve(dialect.cells.size());
  for (const uint32_t cell : dialect.cells) {
    const bool is_verbatim = chunk.columns.size() + dialect.verbatim_inputs >= dialect.cells.size();
    const uint32_t* ends =
        is_verbatim ? spans[cell].ends : EndsWithoutMissing(text.data(), spans[cell], chunk.rows, dialect, arena);
    chunk.columns.push_back(
        {.rows = chunk.rows,
         .leaves = {.type = LeafType::kText,
                    .decimal = dialect.decimal,
                    .count = chunk.rows,
                    .entry_count = chunk.rows,
                    .data = text.data(),
                    .begins = spans[cell].begins,
                    .ends = ends,
                    .end_byte = static_cast<uint32_t>(text.size() + TextBuffer::kPaddingBytes / 2)}});
  }
  return chunk;
}

}  // namespace serrate

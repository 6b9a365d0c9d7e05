#include "formats/text/cells.h"

#include <algorithm>

#include "formats/text/text_buffer.h"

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

Column TextColumn(Bytes text, const uint32_t* begins, const uint32_t* ends, uint32_t rows, const Dialect& dialect) {
  return {.rows = rows,
          .leaves = {.type = LeafType::kText,
                     .decimal = dialect.decimal,
                     .count = rows,
                     .entry_count = rows,
                     .data = text.data,
                     .begins = begins,
                     .ends = ends,
                     .end_byte = text.size}};
}

void FindCells(Chunk& chunk) {
  if (!chunk.raw) return;
  const std::span<uint8_t> text = chunk.raw->bytes;
  const Dialect& dialect = *chunk.raw->dialect;
  Arena& arena = *chunk.raw->arena;
  chunk.raw.reset();
  chunk.rows = 0;
  std::vector<CellSpans> spans;
  arena.Reset();
  if (!ScanCleanRows(text, dialect, arena, spans, chunk)) {
    arena.Reset();
    ScanAnyRows(text, dialect, arena, spans, chunk);
  }
  const Bytes padded{text.data(), static_cast<uint32_t>(text.size() + TextBuffer::kPaddingBytes / 2)};
  chunk.columns.reserve(dialect.cells.size());
  for (const uint32_t cell : dialect.cells) {
    const uint32_t* ends = dialect.IsVerbatim(chunk.columns.size())
                               ? spans[cell].ends
                               : EndsWithoutMissing(text.data(), spans[cell], chunk.rows, dialect, arena);
    chunk.columns.push_back(TextColumn(padded, spans[cell].begins, ends, chunk.rows, dialect));
  }
}

}  // namespace serrate

#include "input/cells.h"

#include "input/text_buffer.h"

namespace serrate {
namespace {

void EmptyMissingCells(const uint8_t* text, const CellSpans& spans, uint32_t rows, const Dialect& dialect) {
  for (const std::string& spelling : dialect.missing) {
    const Bytes missing = BytesOf(spelling);
    for (uint32_t row = 0; row < rows; ++row) {
      if (Bytes{text + spans.begins[row], spans.ends[row] - spans.begins[row]} == missing) {
        spans.ends[row] = spans.begins[row];
      }
    }
  }
}

}  // namespace

std::vector<CellSpans> AllocateSpans(const Dialect& dialect, size_t rows, Arena& arena) {
  // An odd number of cache lines, so that columns written side by side do not fight for one cache set.
  const size_t stride = RoundUp(rows, 32) + 16;
  std::vector<CellSpans> spans(dialect.cell_count);
  for (const uint32_t cell : dialect.cells) {
    if (spans[cell].begins == nullptr)
      spans[cell] = {arena.Allocate<uint32_t>(stride), arena.Allocate<uint32_t>(stride)};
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
    EmptyMissingCells(text.data(), spans[cell], chunk.rows, dialect);
    chunk.columns.push_back(
        {.rows = chunk.rows,
         .leaves = {.type = LeafType::kText,
                    .decimal = dialect.decimal,
                    .count = chunk.rows,
                    .entry_count = chunk.rows,
                    .data = text.data(),
                    .begins = spans[cell].begins,
                    .ends = spans[cell].ends,
                    .end_byte = static_cast<uint32_t>(text.size() + TextBuffer::kPaddingBytes / 2)}});
  }
  return chunk;
}

}  // namespace serrate

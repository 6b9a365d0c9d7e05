#include "backend/gpu/send_text.h"

#include <algorithm>
#include <string>

#include "formats/text/cells.h"
#include "formats/text/text_buffer.h"

namespace serrate {
namespace {

const Bytes* PlaceTexts(GpuExecutor& executor, const std::vector<std::string>& texts) {
  std::vector<Bytes> placed;
  placed.reserve(texts.size());
  for (const std::string& text : texts) {
    const Bytes host = BytesOf(text);
    placed.push_back({Place(executor, host.data, host.size), host.size});
  }
  return Place(executor, placed.data(), placed.size());
}

}  // namespace

DeviceCells SendRawText(GpuExecutor& executor, std::span<Chunk* const> chunks) {
  const Dialect& dialect = *chunks[0]->raw->dialect;
  uint64_t size_bytes = 0;
  uint32_t rows = 0;
  for (const Chunk* chunk : chunks) {
    size_bytes += chunk->text_bytes;
    rows += chunk->rows;
  }
  auto* text = Scratch<uint8_t>(executor, CheckItemCount(size_bytes));
  uint8_t* to = text;
  for (const Chunk* chunk : chunks) {
    executor.UploadPinned(to, chunk->raw->bytes.data(), chunk->text_bytes);
    to += chunk->text_bytes;
  }

  const MarkedText marked{
      {text, static_cast<uint32_t>(size_bytes)}, BytesOf(dialect.delimiter).data[0], NewFlag(executor)};
  const uint32_t spans = RoundUp(size_bytes, MarkedText::kSpanBytes) / MarkedText::kSpanBytes;
  const uint32_t mark_count = rows * dialect.cell_count;
  auto* offsets = Scratch<uint32_t>(executor, spans + 1);
  auto* marks = Scratch<uint32_t>(executor, mark_count);
  executor.ForEach(spans, CountMarksKernel{marked, offsets});
  executor.Scan(offsets, spans);
  executor.ForEach(spans, PlaceMarksKernel{marked, offsets, dialect.cell_count, mark_count, marks});

  DeviceCells cells{.is_unusual = marked.is_unusual};
  const Bytes* missing = PlaceTexts(executor, dialect.missing);
  for (const uint32_t cell : dialect.cells) {
    const auto missing_count =
        static_cast<uint32_t>(dialect.IsVerbatim(cells.columns.size()) ? 0 : dialect.missing.size());
    const CellSpans found{Scratch<uint32_t>(executor, rows), Scratch<uint32_t>(executor, rows)};
    executor.Defer(rows, CellSpansKernel{text, marked.is_unusual, marks, dialect.cell_count, cell,
                                         dialect.TrimsSpaces(), missing_count, missing, found.begins, found.ends});
    cells.columns.push_back(TextColumn(marked.text, found.begins, found.ends, rows, dialect));
  }
  executor.Flush();
  return cells;
}

std::vector<Column> SendCells(GpuExecutor& executor, const Chunk& chunk) {
  std::vector<Column> columns = chunk.columns;
  const uint8_t* text = nullptr;
  for (Column& column : columns) {
    Leaves& leaves = column.leaves;
    if (leaves.type == LeafType::kNull) continue;
    // The rows' hashes.
    if (leaves.type != LeafType::kText) {
      leaves.data = Place(executor, leaves.data, size_t{leaves.count} * SizeOf(leaves.type));
      continue;
    }
    // A constant column has a text of its own, whose spans lie end to end.
    if (leaves.ends == leaves.begins + 1) {
      leaves.data = Place(executor, leaves.data, leaves.end_byte);
    } else {
      if (text == nullptr) text = Place(executor, leaves.data, chunk.text_bytes);
      leaves.data = text;
      leaves.end_byte = static_cast<uint32_t>(chunk.text_bytes);
    }
    leaves.begins = Place(executor, leaves.begins, leaves.count);
    leaves.ends = Place(executor, leaves.ends, leaves.count);
  }
  return columns;
}

bool PassesCellCheck(Streams& streams) {
  // Cells of every length up to two spans, so that marks and characters fall at every place in one.
  constexpr uint32_t kRows = 2 * MarkedText::kSpanBytes;
  std::string sample;
  for (uint32_t row = 0; row < kRows; ++row) {
    sample += std::string(row, 'x') + (row % 2 == 0 ? ", \xE2\x82\xAC ,NA\r\n" : ",,\xC3\xA9\n");
  }
  const Dialect dialect{.delimiter = ",", .cell_count = 3, .cells = {2, 0, 1}, .missing = {"NA"}};
  TextBuffer buffer(streams.pinned_memory);
  const std::span<uint8_t> text = buffer.Open(sample.size());
  std::copy(sample.begin(), sample.end(), text.begin());
  Arena arena(MakeHostMemory());
  Chunk raw{.rows = kRows, .raw = RawText{text, &dialect, &arena}, .text_bytes = text.size()};
  Chunk expected = raw;
  FindCells(expected);

  bool is_right = true;
  const StreamLease lease(streams);
  const std::vector<Column> found = SendRawText(lease.executor(), std::array{&raw}).columns;
  for (size_t input = 0; input < found.size(); ++input) {
    for (const auto member : {&Leaves::begins, &Leaves::ends}) {
      const uint32_t* places = expected.columns[input].leaves.*member;
      lease.executor().Fetch(found[input].leaves.*member, kRows, [&is_right, places](const uint32_t* fetched) {
        is_right = is_right && std::equal(places, places + kRows, fetched);
      });
    }
  }
  lease.executor().Settle();
  return is_right;
}

}  // namespace serrate

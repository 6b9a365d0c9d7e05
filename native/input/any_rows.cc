#include <array>
#include <optional>

#include "core/utf8.h"
#include "input/cells.h"

namespace serrate {
namespace {

bool IsLineEnd(uint8_t byte) { return byte == '\n' || byte == '\r'; }

/// A CRLF counts once.
uint32_t CountLines(const uint8_t* text, size_t size) {
  uint32_t lines = 0;
  for (size_t at = 0; at < size; ++at) {
    lines +=
        static_cast<uint32_t>(text[at] == '\n') + static_cast<uint32_t>((text[at] == '\r') & (text[at + 1] != '\n'));
  }
  return lines;
}

/// Walks the cells of a block. The block ends with a line end outside quotes, so no loop needs a bound.
class CellWalker {
 public:
  struct Cell {
    uint32_t begin = 0;
    uint32_t end = 0;
    bool is_quoted = false;
    bool has_stray_text = false;
    bool ends_row = false;
  };

  CellWalker(std::span<uint8_t> text, const Dialect& dialect)
      : text_(text.data()),
        size_(static_cast<uint32_t>(text.size())),
        delimiter_(BytesOf(dialect.delimiter)),
        trims_(dialect.TrimsSpaces()) {
    may_end_cell_['\n'] = may_end_cell_['\r'] = may_end_cell_[delimiter_.data[0]] = true;
  }

  bool HasMore() const { return at_ < size_; }
  uint32_t at() const { return at_; }
  uint32_t line() const { return line_; }

  Cell Next() {
    SkipSpaces();
    Cell cell{.begin = at_, .is_quoted = text_[at_] == '"'};
    if (cell.is_quoted) {
      Unquote(cell);
      SkipSpaces();
      const uint32_t after = at_;
      FindCellEnd();
      cell.has_stray_text = at_ != after;
    } else {
      FindCellEnd();
      cell.end = at_;
      while (trims_ && cell.end > cell.begin && text_[cell.end - 1] == ' ') --cell.end;
    }
    cell.ends_row = IsLineEnd(text_[at_]);
    if (!cell.ends_row) {
      at_ += delimiter_.size;
    } else {
      at_ += text_[at_] == '\r' && at_ + 1 < size_ && text_[at_ + 1] == '\n' ? 2 : 1;
      ++line_;
    }
    return cell;
  }

 private:
  void SkipSpaces() {
    while (trims_ && text_[at_] == ' ') ++at_;
  }

  void FindCellEnd() {
    for (;; ++at_) {
      while (!may_end_cell_[text_[at_]]) ++at_;
      if (delimiter_.size == 1 || IsLineEnd(text_[at_])) return;
      if (size_ - at_ > delimiter_.size && Bytes{text_ + at_, delimiter_.size} == delimiter_) return;
    }
  }

  /// Halves doubled quotes in place.
  void Unquote(Cell& cell) {
    cell.begin = cell.end = ++at_;
    while (at_ + 1 < size_) {
      const uint8_t byte = text_[at_++];
      if (byte == '"') {
        if (text_[at_] != '"') return;
        ++at_;
      }
      if (byte == '\n' || (byte == '\r' && text_[at_] != '\n')) ++line_;
      text_[cell.end++] = byte;
    }
  }

  uint8_t* text_;
  uint32_t size_;
  Bytes delimiter_;
  bool trims_;
  std::array<bool, 256> may_end_cell_ = {};
  uint32_t at_ = 0;
  uint32_t line_ = 0;
};

}  // namespace

void ScanAnyRows(std::span<uint8_t> text, const Dialect& dialect, Arena& arena, std::vector<CellSpans>& spans,
                 Chunk& chunk) {
  // One more, as a final CR is not counted when an LF happens to lie in the padding.
  const size_t most_rows = CountLines(text.data(), text.size()) + 1;
  spans = AllocateSpans(dialect, most_rows, arena);
  auto* row_starts = arena.Allocate<uint32_t>(most_rows);
  const bool is_utf8 = IsUtf8({text.data(), static_cast<uint32_t>(text.size())});
  const auto put = [&](uint32_t cell, uint32_t begin, uint32_t end) {
    if (cell >= dialect.cell_count || spans[cell].begins == nullptr) return;
    spans[cell].begins[chunk.rows] = begin;
    spans[cell].ends[chunk.rows] = end;
  };

  CellWalker walker(text, dialect);
  while (walker.HasMore()) {
    const uint32_t line = walker.line();
    row_starts[chunk.rows] = walker.at();
    std::optional<BrokenRow> broken;
    CellWalker::Cell cell;
    uint32_t cells = 0;
    for (; !cell.ends_row; ++cells) {
      cell = walker.Next();
      put(cells, cell.begin, cell.end);
      if (cell.has_stray_text && !broken) {
        broken = {chunk.rows, BrokenRow::kTextAfterQuote, cells};
      } else if (!is_utf8 && !broken && !IsUtf8({text.data() + cell.begin, cell.end - cell.begin})) {
        broken = {chunk.rows, BrokenRow::kNotUtf8, cells};
      }
    }
    if (cells == 1 && cell.begin == cell.end && !cell.is_quoted) continue;

    if (!broken && (cells > dialect.cell_count || (cells < dialect.cell_count && !dialect.fills_short_rows))) {
      broken = {chunk.rows, BrokenRow::kCellCount, cells, dialect.cell_count};
    }
    for (uint32_t absent = broken ? 0 : cells; absent < dialect.cell_count; ++absent) put(absent, 0, 0);
    if (broken) chunk.broken_rows.push_back(*broken);
    chunk.row_lines.push_back(line);
    ++chunk.rows;
  }
  chunk.lines = walker.line();
  chunk.row_starts = {row_starts, chunk.rows};
}

}  // namespace serrate

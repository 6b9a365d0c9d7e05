#include <array>
#include <optional>
#include <string_view>

#include "core/utf8.h"
#include "formats/text/cells.h"
#include "formats/text/quotes.h"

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

/// The lines of one row, with its quotes taken for ordinary characters.
struct PlainLines {
  uint32_t filled = 0;
  /// Those with as many cells as a row may have.
  uint32_t whole = 0;

  PlainLines(std::string_view row, const Dialect& dialect, uint32_t row_cells) {
    const std::string_view delimiter = dialect.delimiter;
    for (size_t at = 0, end = 0; at < row.size(); at = end + 1) {
      end = std::min(row.find_first_of("\r\n", at), row.size());
      const std::string_view line = row.substr(at, end - at);
      uint32_t cells = 1;
      for (size_t mark = 0; !delimiter.empty() && (mark = line.find(delimiter, mark)) != line.npos; ++cells) {
        mark += delimiter.size();
      }
      filled += line.empty() ? 0 : 1;
      whole += !line.empty() && (dialect.fills_short_rows ? cells <= row_cells : cells == row_cells) ? 1 : 0;
    }
  }

  /// Ragged lines must not hide the rows among them.
  bool CouldBeRows() const { return whole > 1 && 2 * whole > filled; }
};

/// Walks the cells of a block. The block ends with a line end outside quotes, so no loop needs a bound.
class CellWalker {
 public:
  struct Cell {
    uint32_t begin = 0;
    uint32_t end = 0;
    bool is_quoted = false;
    bool has_stray_text = false;
    /// It is quoted, and has a quote or a backslash inside that may be the escape of one.
    bool may_have_escapes = false;
    bool ends_row = false;
  };

  CellWalker(std::span<uint8_t> text, const Dialect& dialect)
      : text_(text.data()),
        size_(static_cast<uint32_t>(text.size())),
        delimiter_(BytesOf(dialect.delimiter)),
        trims_(dialect.TrimsSpaces()),
        has_quotes_(dialect.HasQuotes()),
        has_backslash_escapes_(dialect.has_backslash_escapes) {
    may_end_cell_['\n'] = may_end_cell_['\r'] = true;
    if (delimiter_.size > 0) may_end_cell_[delimiter_.data[0]] = true;
  }

  bool HasMore() const { return at_ < size_; }
  uint32_t at() const { return at_; }
  uint32_t line() const { return line_; }

  /// Takes the escapes out of a quoted cell, in place.
  void Unescape(uint32_t begin, uint32_t& end) const {
    uint32_t to = begin;
    for (uint32_t at = begin; at < end; ++at) {
      const bool is_backslash = has_backslash_escapes_ && text_[at] == '\\';
      if ((text_[at] == '"' || is_backslash) && at + 1 < end && (text_[at + 1] == '"' || text_[at + 1] == text_[at]))
        ++at;
      text_[to++] = text_[at];
    }
    end = to;
  }

  Cell Next() {
    SkipSpaces();
    Cell cell{.begin = at_};
    if (has_quotes_ && text_[at_] == '"') PassQuoted(cell);
    if (!cell.is_quoted) {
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

  /// Leaves the walker where it is if the quotes turn out to be part of the cell, as in `"Odd" Band`.
  void PassQuoted(Cell& cell) {
    const std::string_view text = TextOf({text_, size_});
    const uint32_t opening = at_;
    const auto closing =
        static_cast<uint32_t>(std::min<size_t>(FindClosingQuote(text, opening, has_backslash_escapes_), size_ - 1));
    const std::string_view inside = text.substr(opening + 1, closing - opening - 1);
    at_ = std::min(closing + 1, size_ - 1);
    SkipSpaces();
    const uint32_t after = at_;
    FindCellEnd();
    uint32_t lines = 0;
    bool has_escapes = false;
    for (uint32_t at = opening + 1; at < closing; ++at) {
      lines += text_[at] == '\n' || (text_[at] == '\r' && text_[at + 1] != '\n') ? 1 : 0;
      has_escapes = has_escapes || text_[at] == '"' || text_[at] == '\\';
    }
    // Where the cell also ends with a quote, its writer may rather have failed to escape those inside.
    if (at_ != after && lines == 0 && !inside.ends_with('\\') && inside.find(TextOf(delimiter_)) == inside.npos &&
        (text_[at_ - 1] != '"' || TextOf(delimiter_) == "\t")) {
      at_ = opening;
      return;
    }
    line_ += lines;
    cell = {opening + 1, closing, /*is_quoted=*/true, at_ != after, has_escapes};
  }

  uint8_t* text_;
  uint32_t size_;
  Bytes delimiter_;
  bool trims_;
  bool has_quotes_;
  bool has_backslash_escapes_;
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

  const uint32_t row_cells = dialect.cell_count + (dialect.ends_with_delimiter ? 1 : 0);
  CellWalker walker(text, dialect);
  std::vector<uint32_t> escaped_cells;
  while (walker.HasMore()) {
    const uint32_t line = walker.line();
    const uint32_t start = row_starts[chunk.rows] = walker.at();
    std::optional<BrokenRow> broken;
    CellWalker::Cell cell;
    uint32_t cells = 0;
    // A first cell in quotes, on one line, shows a writer that quotes.
    bool is_first_quoted = false;
    escaped_cells.clear();
    for (; !cell.ends_row; ++cells) {
      cell = walker.Next();
      put(cells, cell.begin, cell.end);
      if (cells == 0) is_first_quoted = cell.is_quoted && walker.line() == line;
      if (cell.may_have_escapes) escaped_cells.push_back(cells);
      if (cell.has_stray_text && !broken) {
        broken = {chunk.rows, BrokenRow::kTextAfterQuote, cells};
      } else if (!is_utf8 && !broken && !IsUtf8({text.data() + cell.begin, cell.end - cell.begin})) {
        broken = {chunk.rows, BrokenRow::kNotUtf8, cells};
      }
    }
    if (cells == 1 && cell.begin == cell.end && !cell.is_quoted) continue;

    const uint32_t wanted_cells = cell.begin == cell.end ? row_cells : dialect.cell_count;
    if (!broken && (cells > wanted_cells || (cells < row_cells && !dialect.fills_short_rows))) {
      // Text after the last delimiter is a cell too many, and a row without that delimiter is one short.
      broken = {chunk.rows, BrokenRow::kCellCount,
                cells - (wanted_cells > dialect.cell_count || cells < row_cells ? row_cells - dialect.cell_count : 0),
                dialect.cell_count};
    }
    if (broken || walker.line() > line + 1) {
      const std::string_view row = TextOf({text.data() + start, walker.at() - start});
      const PlainLines lines(row, dialect, row_cells);
      if (dialect.quoting == Quoting::kAssumed && !is_first_quoted && lines.CouldBeRows()) {
        broken = {chunk.rows, BrokenRow::kSwallowedRows};
      }
      if (broken && broken->cause != BrokenRow::kNotUtf8 && !escaped_cells.empty() && !dialect.has_backslash_escapes &&
          row.find("\\\"") != row.npos) {
        broken->cause = BrokenRow::kBackslash;
      }
      if (broken) broken->lines = lines.filled;
    }
    for (const uint32_t escaped : escaped_cells) {
      if (escaped >= dialect.cell_count || spans[escaped].begins == nullptr) continue;
      walker.Unescape(spans[escaped].begins[chunk.rows], spans[escaped].ends[chunk.rows]);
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

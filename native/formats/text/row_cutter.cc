#include "formats/text/row_cutter.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "formats/text/quotes.h"

namespace serrate {
namespace {

/// Bounds what a quote that is never closed, or a file that is not text, can make the reader hold.
constexpr size_t kMaxRowBytes = size_t{16} << 20;
/// A spreadsheet's million rows, of 60 cells.
constexpr size_t kMaxBareBytes = size_t{64} << 20;
constexpr size_t kNone = std::string_view::npos;

std::string_view View(std::span<const uint8_t> text) {
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

/// The place after the last line end in [begin, end). A CR at the very end may be half of a CRLF, and does not count.
size_t AfterLastLineEnd(std::string_view text, size_t begin, size_t end) {
  for (size_t at = end; at > begin; --at) {
    if (text[at - 1] == '\n' || (text[at - 1] == '\r' && at < text.size())) return at;
  }
  return 0;
}

Error UnclosedQuote(const char* extent) {
  return {ErrorCode::kBadData, std::string("a quote opens in this row and is not closed ") + extent +
                                   R"(. Close it, or set input.quote to "none" if the file does not quote its cells, )"
                                   R"(or input.escape to "backslash" if it writes \" for a quote.)"};
}

}  // namespace

bool RowCutter::HasQuote(std::span<const uint8_t> text) const {
  return dialect_.HasQuotes() && View(text).find('"') != kNone;
}

bool RowCutter::StartsCell(std::span<const uint8_t> text, size_t quote) const {
  std::string_view before = View(text).substr(0, quote);
  while (dialect_.TrimsSpaces() && before.ends_with(' ')) before.remove_suffix(1);
  if (before.empty() || before.back() == '\n' || before.back() == '\r') return true;
  const std::string_view delimiter = dialect_.delimiter;
  if (delimiter.size() == 1 || !before.ends_with(delimiter)) return before.ends_with(delimiter);
  // Delimiters are matched from the left, so in ":::" the last two bytes are no "::".
  const size_t outside = before.find_last_not_of(delimiter);
  size_t at = outside == kNone ? 0 : outside + 1;
  while (at < before.size() && (at = before.find(delimiter, at)) != kNone) at += delimiter.size();
  return at == before.size();
}

RowCutter::Boundary RowCutter::FindBoundary(std::span<const uint8_t> bytes, bool has_quote) const {
  const std::string_view text = View(bytes);
  Boundary boundary;
  for (size_t outside = 0;;) {
    size_t opening = has_quote ? text.find('"', outside) : kNone;
    while (opening != kNone && !StartsCell(bytes, opening)) opening = text.find('"', opening + 1);
    boundary.size_bytes =
        std::max(boundary.size_bytes, AfterLastLineEnd(text, outside, std::min(opening, text.size())));
    if (opening == kNone) return boundary;
    const size_t closing = FindClosingQuote(text, opening, dialect_.has_backslash_escapes);
    boundary.ends_in_quotes = closing == kNone;
    if (boundary.ends_in_quotes) return boundary;
    outside = closing + 1;
  }
}

/// Where the lines start that end the text and hold nothing but delimiters.
size_t RowCutter::FindBareEnd(std::span<const uint8_t> bytes) const {
  const std::string_view text = View(bytes);
  const size_t filled = text.find_last_not_of(bare_bytes_);
  if (filled == kNone) return 0;
  const size_t end = std::min(text.find_first_of("\r\n", filled), text.size() - 1);
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

std::optional<Error> RowCutter::Cut(TextBuffer& buffer, TextSurvey& survey, bool is_last) {
  std::optional<Error> failure = CutWholeRows(buffer, survey, is_last);
  if (dialect_.keeps_bare_end) return failure;
  const bool keeps_bare_end = failure || (is_last && !ends_file_);
  const size_t end = keeps_bare_end ? buffer.text().size() : FindBareEnd(buffer.text());
  const std::vector<uint8_t> bare(buffer.text().begin() + static_cast<ptrdiff_t>(end), buffer.text().end());
  buffer.Resize(end);
  survey.line_feeds -= std::count(bare.begin(), bare.end(), '\n');
  if (end > 0 || keeps_bare_end) {
    buffer.Prepend(bare_);
    survey.line_feeds += std::count(bare_.begin(), bare_.end(), '\n');
    bare_.clear();
  }
  bare_.insert(bare_.end(), bare.begin(), bare.end());
  if (bare_.size() <= kMaxBareBytes) return failure;
  return Error(ErrorCode::kLimit, "over 64 MiB of rows from here on hold nothing but delimiters. Remove them.");
}

std::optional<Error> RowCutter::CutWholeRows(TextBuffer& buffer, TextSurvey& survey, bool is_last) {
  const bool has_quote = survey.has_quote = survey.has_quote || HasQuote(carried_);
  buffer.Prepend(carried_);
  if (is_last && !buffer.text().empty() && buffer.text().back() != '\n') {
    buffer.Resize(buffer.text().size() + 1);
    buffer.text().back() = '\n';
    ++survey.line_feeds;
  }
  const std::span<const uint8_t> text = buffer.text();

  // Blocks are far smaller than the limit, so only the first row can pass it. Two more bytes hold a CRLF.
  if (text.size() > kMaxRowBytes + 2) {
    const Boundary first = FindBoundary(text.first(kMaxRowBytes + 2), has_quote);
    if (first.size_bytes == 0) {
      buffer.Resize(0);
      if (first.ends_in_quotes) return UnclosedQuote("within 16 MiB");
      return Error(ErrorCode::kLimit, "the row is over 16 MiB long. Shorten it, or check that the file is text.");
    }
  }
  const Boundary boundary = FindBoundary(text, has_quote);
  carried_.assign(text.begin() + static_cast<ptrdiff_t>(boundary.size_bytes), text.end());
  buffer.Resize(boundary.size_bytes);
  if (is_last && boundary.ends_in_quotes) return UnclosedQuote("by the end of the file");
  return std::nullopt;
}

}  // namespace serrate

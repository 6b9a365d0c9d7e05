#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "formats/text/dialect.h"
#include "formats/text/text_buffer.h"

namespace serrate {

/// What a reader saw in a block as it came in.
struct TextSurvey {
  bool has_quote = false;
  /// Counted only for a GPU, and only without a quote.
  uint32_t line_feeds = 0;
};

/// Re-cuts blocks of a file so that each holds whole rows. Blocks must come in order, one thread at a time.
class RowCutter {
 public:
  /// Where the last block `ends_file`, rows of bare delimiters at its end are left out, as spreadsheets add them.
  RowCutter(const Dialect& dialect, bool ends_file) : dialect_(dialect), ends_file_(ends_file) {}

  /// Whether a block needs the slower cut. It may be asked out of order.
  bool HasQuote(std::span<const uint8_t> text) const;

  /// Puts what was left of the last block in front, and keeps back what follows the last line end outside quotes.
  /// What remains is empty or ends with a line end, and the survey then covers it. Returns an error for the row after
  /// those, if it cannot be read.
  std::optional<Error> Cut(TextBuffer& buffer, TextSurvey& survey, bool is_last);

 private:
  struct Boundary {
    /// The size of the whole rows.
    size_t size_bytes = 0;
    bool ends_in_quotes = false;
  };

  std::optional<Error> CutWholeRows(TextBuffer& buffer, TextSurvey& survey, bool is_last);
  size_t FindBareEnd(std::span<const uint8_t> text) const;
  Boundary FindBoundary(std::span<const uint8_t> text, bool has_quote) const;
  bool StartsCell(std::span<const uint8_t> text, size_t quote) const;

  const Dialect& dialect_;
  const bool ends_file_;
  const std::string bare_bytes_ = dialect_.delimiter + " \r\n";
  /// Rows of bare delimiters, held back until another row follows, and then the start of a row.
  std::vector<uint8_t> bare_;
  std::vector<uint8_t> carried_;
};

}  // namespace serrate

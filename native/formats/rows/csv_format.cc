#include <algorithm>
#include <array>
#include <atomic>

#include "core/memory.h"
#include "core/utf8.h"
#include "formats/rows/cell_text.h"
#include "formats/rows/number_text.h"
#include "formats/rows/text_formats.h"

namespace serrate {
namespace {

constexpr uint8_t kNeedsQuotes = 1;
constexpr uint8_t kEndsLine = 2;

/// Semicolons and tabs too, as a spreadsheet that splits at them would otherwise start a cell in the middle.
constexpr auto kByteFlags = [] {
  std::array<uint8_t, 256> flags = {};
  for (const uint8_t byte : std::string_view("\",;\t")) flags[byte] = kNeedsQuotes;
  flags['\r'] = flags['\n'] = kNeedsQuotes | kEndsLine;
  return flags;
}();

uint8_t FlagsOf(std::string_view text) {
  uint8_t flags = 0;
  for (const uint8_t byte : text) flags |= kByteFlags[byte];
  return flags;
}

/// Takes the first character off UTF-8 text. Gives 0 where there is none.
uint32_t TakeCharacter(std::string_view& text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t size = lead < 0x80 ? 1 : std::countl_one(lead);
  uint32_t point = lead < 0x80 ? lead : lead & (0x7FU >> size);
  for (size_t at = 1; at < size; ++at) point = point << 6 | (text[at] & 0x3FU);
  text.remove_prefix(size);
  return point;
}

/// Unicode's spaces and line ends, and the byte order mark.
bool IsSpace(uint32_t point) {
  if (point < 0xA0) return point == ' ' || (point >= '\t' && point <= '\r');
  return point == 0xA0 || point == 0x1680 || (point >= 0x2000 && point <= 0x200A) || point == 0x2028 ||
         point == 0x2029 || point == 0x202F || point == 0x205F || point == 0x3000 || point == 0xFEFF;
}

bool StartsWithSpace(std::string_view text) { return IsSpace(TakeCharacter(text)); }

bool EndsWithSpace(std::string_view text) {
  size_t last = text.size() - 1;
  while (IsUtf8Continuation(text[last])) --last;
  return StartsWithSpace(text.substr(last));
}

/// A spreadsheet reads these as numbers, and runs nothing.
bool IsSignedNumber(std::string_view text) {
  const auto take = [&](std::string_view allowed, size_t most) {
    const size_t count = std::min({text.find_first_not_of(allowed), text.size(), most});
    text.remove_prefix(count);
    return count;
  };
  const auto take_digits = [&] { return take("0123456789", SIZE_MAX); };
  if (take("+-", 1) == 0) return false;
  size_t digits = take_digits();
  if (take(".", 1) > 0) digits += take_digits();
  if (take("eE", 1) > 0) {
    take("+-", 1);
    if (take_digits() == 0) return false;
  }
  return digits > 0 && text.empty();
}

/// The starts that OWASP lists, with the full-width signs, and after spaces, which some importers trim.
bool IsFormula(std::string_view text) {
  std::string_view rest = text;
  uint32_t point = TakeCharacter(rest);
  if (point == '\t' || point == '\r' || point == '\n') return true;
  while (IsSpace(point)) point = TakeCharacter(rest);
  constexpr uint32_t kFullWidthShift = 0xFEE0;
  if (point > kFullWidthShift + ' ') point -= kFullWidthShift;
  return (point == '=' || point == '+' || point == '-' || point == '@') && !IsSignedNumber(text);
}

/// Puts quotes around the text in [begin, end), and doubles its own.
char* Quote(char* begin, char* end) {
  const size_t quotes = std::count(begin, end, '"');
  char* const quoted_end = end + quotes + 2;
  char* to = quoted_end;
  *--to = '"';
  while (to - end > 1) {
    *--to = *--end;
    if (*to == '"') *--to = '"';
  }
  std::memmove(begin + 1, begin, end - begin);
  *begin = '"';
  return quoted_end;
}

/// What the cells that are text tell of their row, and of the file.
struct TextTally {
  bool has_line_end = false;
  uint64_t escaped_cells = 0;
};

/// Formats some rows of a column ahead where it is 32-bit numbers with no nulls, as nearly every encoded column is.
void FormatAhead(const RowField& field, const RowArray& array, uint32_t first, size_t count, FloatFormatter& floats,
                 ShortText* texts) {
  if (field.width != 4 || !array.validity.empty()) return;
  // The processor does not follow so many columns by itself.
  const size_t ahead = first + 2 * kShortTextRun;
  for (size_t row = ahead; row < std::min<size_t>(ahead + kShortTextRun, array.length); row += kAlignmentBytes / 4) {
    __builtin_prefetch(&array.Items<int32_t>()[row]);
  }
  if (field.kind == RowField::kInt) FormatShort(array.Items<int32_t>().subspan(first, count), texts);
  if (field.kind == RowField::kFloat) floats.FormatShort(array.Items<float>().subspan(first, count), texts);
}

class CsvFormat final : public RowFormat {
 public:
  CsvFormat(std::vector<RowField> given, bool escapes_formulas)
      : RowFormat(std::move(given), kTextGroupLimits), escapes_formulas_(escapes_formulas) {
    for (const RowField& field : fields()) nested_cells_.emplace_back(field, /*is_exact=*/false);
  }

  std::string Head() override {
    std::string head;
    TextTally tally;
    for (const RowField& field : fields()) {
      std::string cell(2 * field.name.size() + kTextSlackBytes, 0);
      head.append(cell.data(), PutTextCell(field.name, tally, cell.data())).push_back(',');
    }
    if (!head.empty()) head.back() = '\n';
    escaped_cells_ += tally.escaped_cells;
    return head;
  }

  uint64_t Prepare(GroupJob& job, uint32_t /*threads*/) override {
    // Each row's first cell may gain quotes.
    uint64_t size_bytes = kTextSlackBytes + 2 * uint64_t{job.group.rows()};
    for (size_t at = 0; at < fields().size(); ++at) size_bytes += MostTextBytes(fields()[at], job.group.columns()[at]);
    return size_bytes;
  }

  uint64_t Write(const GroupJob& job, uint8_t* buffer) override {
    const std::vector<RowArray>& columns = job.group.columns();
    const uint32_t rows = job.group.rows();
    const size_t run_rows = std::min<size_t>(kShortTextRun, rows);
    std::vector<ShortText> texts(columns.size() * run_rows);
    char* to = reinterpret_cast<char*>(buffer);
    FloatFormatter floats;
    TextTally tally;
    for (uint32_t first = 0; first < rows; first += run_rows) {
      const size_t count = std::min<size_t>(run_rows, rows - first);
      for (size_t at = 0; at < columns.size(); ++at)
        FormatAhead(fields()[at], columns[at], first, count, floats, &texts[at * run_rows]);
      for (size_t at = 0; at < count; ++at) to = PutRow(columns, first + at, &texts[at], run_rows, tally, to);
    }
    escaped_cells_ += tally.escaped_cells;
    return to - reinterpret_cast<char*>(buffer);
  }

  uint64_t escaped_cells() const override { return escaped_cells_; }

 private:
  /// The cells that were formatted ahead lie `stride` apart.
  char* PutRow(std::span<const RowArray> columns, uint32_t row, const ShortText* text, size_t stride, TextTally& tally,
               char* const begin) const {
    char* to = begin;
    for (size_t at = 0; at < columns.size(); ++at) {
      const ShortText& own = text[at * stride];
      to = own.size > 0 ? own.Put(to) : PutCell(at, columns[at], row, tally, to);
      *to++ = ',';
    }
    // Quoting the first cell keeps a row of nulls from reading as a blank line, and a cell of several lines as rows.
    const bool is_blank = static_cast<size_t>(to - begin) == columns.size();
    if ((std::exchange(tally.has_line_end, false) || is_blank) && *begin != '"') {
      char* const first_end = std::find(begin, to, ',');
      std::memmove(first_end + 2, first_end, to - first_end);
      Quote(begin, first_end);
      to += 2;
    }
    to[-1] = '\n';
    return to;
  }

  [[gnu::noinline]] char* PutCell(size_t column, const RowArray& array, uint32_t row, TextTally& tally,
                                  char* to) const {
    const RowField& field = fields()[column];
    if (field.kind == RowField::kNull || !array.IsValid(row)) return to;
    if (field.kind == RowField::kText) return PutTextCell(array.BytesAt(row), tally, to);
    const bool is_nested = field.IsList() || field.kind == RowField::kStruct;
    char* const end = is_nested ? nested_cells_[column].Put(array, row, to) : PutScalar(field, array, row, to);
    return end == to || (is_nested && FlagsOf({to, end}) != 0) ? Quote(to, end) : end;
  }

  char* PutTextCell(std::string_view text, TextTally& tally, char* const begin) const {
    const bool is_escaped = escapes_formulas_ && IsFormula(text);
    const uint8_t flags = FlagsOf(text);
    tally.escaped_cells += is_escaped ? 1 : 0;
    tally.has_line_end = tally.has_line_end || (flags & kEndsLine) != 0;
    char* const end = PutText(text, is_escaped ? PutText("'", begin) : begin);
    const bool is_bare = flags == 0 && !text.empty() && (is_escaped || !StartsWithSpace(text)) && !EndsWithSpace(text);
    return is_bare ? end : Quote(begin, end);
  }

  const bool escapes_formulas_;
  std::vector<JsonCell> nested_cells_;
  std::atomic<uint64_t> escaped_cells_ = 0;
};

}  // namespace

std::unique_ptr<RowFormat> MakeCsvFormat(std::vector<RowField> fields, bool escapes_formulas) {
  return std::make_unique<CsvFormat>(std::move(fields), escapes_formulas);
}

}  // namespace serrate

#include "table/number_column.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <string>
#include <string_view>

#include "core/thread_pool.h"
#include "table/key_column.h"
#include "table/table_cells.h"

namespace serrate {
namespace {

/// Text loses the white space around it, and is missing where it spells a missing number.
Value NumberAt(const Leaves& leaves, uint32_t row) {
  const Value value = ValueAt(leaves, row);
  if (value.kind != Value::kText) return value;
  std::string_view text = TextOf(value.text);
  // Spreadsheets pad numbers with the last, a no-break space.
  constexpr std::array<std::string_view, 7> kSpaces = {" ", "\t", "\n", "\v", "\f", "\r", "\u00A0"};
  const auto is_plain = [](char byte) { return byte > ' ' && byte < 0x7F; };
  for (size_t size = 0; size != text.size() && !text.empty() && !(is_plain(text.front()) && is_plain(text.back()));) {
    size = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return SpellsMissing(BytesOf(text)) ? Value{} : TextValue(BytesOf(text));
}

/// Returns whether the block holds only integers that fit.
bool ReadIntegers(const TableBlock& block, const Leaves& leaves, NumberColumn& column) {
  for (uint32_t row = 0; row < block.rows; ++row) {
    const Value value = NumberAt(leaves, row);
    if (value.kind == Value::kMissing) continue;
    const Int128 magnitude = value.integer.magnitude;
    const std::optional<Int128> integer = value.kind == Value::kText ? ParseWholeNumber(value.text)
                                          : value.integer.negative   ? -magnitude
                                                                     : magnitude;
    if (!integer || !FitsInt64(*integer)) return false;
    column.bits[block.start + row] = static_cast<uint64_t>(*integer);
    column.is_present[block.start + row] = 1;
  }
  return true;
}

/// The nearest double, or NaN where the text is no number. The kernels' ToDouble is that only for few digits.
double ParseReal(Bytes text, DecimalMark mark) {
  constexpr uint64_t kExactDigits = uint64_t{1} << 53;
  constexpr int32_t kExactPowers = 22;
  Decimal number;
  if (ParseDecimal(text, mark, number) != Outcome::kOk) return kNan;
  if (number.digits <= kExactDigits && std::abs(number.exponent) <= kExactPowers) return ToDouble(number);
  const parsing::Marks marks = parsing::FindMarks(text, mark);
  std::string plain;
  for (const uint8_t byte : std::span(text.data, text.size)) {
    if (byte != marks.group) plain += byte == marks.fraction ? '.' : static_cast<char>(byte);
  }
  return std::strtod(plain.c_str(), nullptr);
}

void ReadReals(const TableBlock& block, const Leaves& leaves, uint32_t input, NumberColumn& column) {
  for (uint32_t row = 0; row < block.rows; ++row) {
    const Value value = NumberAt(leaves, row);
    if (value.kind == Value::kMissing) continue;
    double real = 0;
    if (value.kind == Value::kText) {
      real = ParseReal(value.text, leaves.decimal);
    } else {
      ReadNumber(value, leaves.decimal, real);
      real += 0.0;  // Turns -0 into 0.
    }
    if (!(Magnitude(real) < kInfinity)) {
      std::string buffer;
      const std::string_view text = TextOf(TextOfValue(value, buffer));
      RefuseRow(block.start + row, input,
                Quoted(text) + " is not a finite number. " +
                    (text.find(',') != text.npos ? "Set input.decimal." : "Correct it, or list it in input.missing."));
    }
    column.bits[block.start + row] = BitCast<uint64_t>(real);
    column.is_present[block.start + row] = 1;
  }
}

}  // namespace

NumberColumn ReadNumbers(const TableColumns& source, uint32_t input, uint32_t threads) {
  const std::span<const TableBlock> blocks = source.table->blocks();
  NumberColumn column{.bits = std::vector<uint64_t>(source.table->rows()),
                      .is_present = std::vector<uint8_t>(source.table->rows())};
  std::atomic<bool> has_integers = true;
  ParallelFor(threads, blocks.size(), [&](size_t at) {
    const Leaves leaves = ScalarsOf(source, input, blocks[at]);
    const std::string& format = blocks[at].columns[source.columns[input]].format;
    const bool is_real = format.find_first_of("befg") == 0;
    if (has_integers && (is_real || !ReadIntegers(blocks[at], leaves, column))) has_integers = false;
  });
  column.has_integers = has_integers;
  if (column.has_integers) return column;
  ParallelFor(threads, blocks.size(),
              [&](size_t at) { ReadReals(blocks[at], ScalarsOf(source, input, blocks[at]), input, column); });
  return column;
}

}  // namespace serrate

#include "table/key_column.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "formats/rows/number_text.h"
#include "table/table_cells.h"

namespace serrate {

Bytes TextOfValue(const Value& value, std::string& buffer) {
  if (value.kind == Value::kMissing) return {};
  if (value.kind == Value::kText) return value.text;
  KeyBuffer digits;
  if (value.kind == Value::kInteger) return BytesOf(buffer = TextOf(FormatInteger(value.integer, digits)));
  // As JavaScript writes it, so that a whole float has the key of that integer. The sum turns -0 into 0.
  std::array<char, kMostFloatChars + kTextSlackBytes> text;
  return BytesOf(buffer.assign(text.data(), PutDouble(value.real + 0.0, text.data())));
}

std::string QuoteCell(const TableColumns& source, uint32_t input, uint32_t row) {
  const TableBlock& block = source.table->BlockOf(row);
  std::string buffer;
  return Quoted(TextOf(TextOfValue(ValueAt(ScalarsOf(source, input, block), row - block.start), buffer)));
}

Leaves ScalarsOf(const TableColumns& source, uint32_t input, const TableBlock& block) {
  const Column column = block.View(source.columns[input]);
  if (column.depth > 0) {
    RefuseRow(block.start, input, "it holds lists, and a tree needs one value a row here. Join them into text.");
  }
  return column.leaves;
}

std::string KeyColumn::Quote(uint32_t key) const {
  KeyBuffer buffer;
  return Quoted(TextOf(KeyAt(key, buffer)));
}

KeyColumn ReadKeys(const TableColumns& source, uint32_t input, KeyType type, KeyNumbers& numbers) {
  // The keys of a group are prefetched together, so that their cache misses overlap.
  constexpr uint32_t kGroupRows = 32;
  std::array<std::string, kGroupRows> buffers;
  std::array<Bytes, kGroupRows> keys;
  KeyColumn column{numbers.keys()};
  column.rows.reserve(source.table->rows());
  for (const TableBlock& block : source.table->blocks()) {
    const Leaves leaves = ScalarsOf(source, input, block);
    for (uint32_t first = 0; first < block.rows; first += kGroupRows) {
      const uint32_t count = std::min(kGroupRows, block.rows - first);
      for (uint32_t at = 0; at < count; ++at) {
        keys[at] = KeyRule{type}.KeyOf(TextOfValue(ValueAt(leaves, first + at), buffers[at]));
        numbers.Prefetch(keys[at]);
      }
      for (uint32_t at = 0; at < count; ++at)
        column.rows.push_back(keys[at].size == 0 ? kNoIndex : numbers.Add(keys[at]));
    }
  }
  return column;
}

std::optional<Int128> ParseWholeNumber(Bytes text) {
  constexpr Int128 kLargest = Int128{1} << 100;
  const uint32_t first = text.size > 0 && (text.data[0] == '-' || text.data[0] == '+') ? 1 : 0;
  if (first == text.size) return std::nullopt;
  Int128 magnitude = 0;
  for (uint32_t at = first; at < text.size; ++at) {
    if (!parsing::IsDigit(text.data[at])) return std::nullopt;
    magnitude = std::min(magnitude * 10 + (text.data[at] - '0'), kLargest);
  }
  return text.data[0] == '-' ? -magnitude : magnitude;
}

std::optional<Int128> ParseShortestInteger(Bytes text) {
  const std::string_view view = TextOf(text);
  const bool is_padded = view.starts_with('+') || view.starts_with("-0") || (view.starts_with('0') && view.size() > 1);
  return is_padded ? std::nullopt : ParseWholeNumber(text);
}

std::optional<std::vector<Int128>> IntegersOf(const KeyColumn& column) {
  std::vector<Int128> integers;
  integers.reserve(column.key_count());
  for (uint32_t key = 0; key < column.key_count(); ++key) {
    KeyBuffer buffer;
    const std::optional<Int128> integer = ParseShortestInteger(column.KeyAt(key, buffer));
    if (!integer) return std::nullopt;
    integers.push_back(*integer);
  }
  return integers;
}

}  // namespace serrate

#include "table/histories/cells.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "ops/key.h"

namespace serrate {
namespace {

/// The counts that start a run of one item.
constexpr char kOnePresent = 2;
constexpr char kOneNull = 3;

bool IsMissing(std::string_view cell, std::span<const std::string> missing) {
  return cell.empty() || std::find(missing.begin(), missing.end(), cell) != missing.end();
}

/// The integer that has the cell's key.
std::optional<int64_t> IntegerOfKey(std::string_view cell) {
  const std::string_view key = TextOf(WithoutZeroFraction(BytesOf(cell)));
  int64_t integer = 0;
  const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), integer);
  const bool is_padded = key.size() > 1 && (key[0] == '0' || key.starts_with("-0"));
  return error == std::errc() && end == key.data() + key.size() && !is_padded ? std::optional(integer) : std::nullopt;
}

bool Defies(std::string_view cell, DecimalMark mark) {
  Decimal number;
  const Outcome outcome = ParseDecimal(BytesOf(cell), mark, number);
  return outcome != Outcome::kOk && outcome != Outcome::kMissing;
}

void PackCount(uint64_t count, std::string& packed) {
  for (; count >= 0x80; count >>= 7) packed += static_cast<char>(count | 0x80);
  packed += static_cast<char>(count);
}

}  // namespace

void TextTraits::Add(const EventCells& cells, std::span<const std::string> missing) {
  const uint8_t* next = cells.bytes.data();
  for (const uint32_t size : cells.sizes) {
    if (defies_point && defies_comma) return;
    const std::string_view cell = TextOf({next, size});
    next += size;
    if (IsMissing(cell, missing)) continue;
    const bool is_integer = IntegerOfKey(cell).has_value();
    const bool holds_point = cell.find('.') != std::string_view::npos;
    if (is_integer && !holds_point) continue;
    has_other_than_integers |= !is_integer;
    has_point |= holds_point;
    has_comma |= cell.find(',') != std::string_view::npos;
    defies_point = defies_point || Defies(cell, DecimalMark::kPoint);
    defies_comma = defies_comma || Defies(cell, DecimalMark::kComma);
  }
}

void PackCell(std::string_view cell, CellKind kind, std::span<const std::string> missing, std::string& packed) {
  if (kind == CellKind::kPacked) {
    packed += cell;
  } else if (IsMissing(cell, missing)) {
    packed += kOneNull;
  } else if (kind == CellKind::kText) {
    PackList(cell, cell.size(), packed);
  } else if (kind == CellKind::kInteger) {
    const int64_t integer = IntegerOfKey(cell).value_or(0);
    packed += kOnePresent;
    packed.append(reinterpret_cast<const char*>(&integer), sizeof(integer));
  } else {
    std::string number(cell);
    std::erase(number, kind == CellKind::kCommaNumber ? '.' : ',');
    std::replace(number.begin(), number.end(), ',', '.');
    PackList(number, number.size(), packed);
  }
}

void PackList(std::string_view items, uint64_t count, std::string& packed) {
  packed += kOnePresent;
  PackCount(count, packed);
  packed += items;
}

}  // namespace serrate

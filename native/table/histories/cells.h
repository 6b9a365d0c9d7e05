// The cells of events, which are sorted as opaque bytes so that no type or value is changed on the way.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/column.h"

namespace serrate {

/// One column's cells, end to end, and the size of each.
struct EventCells {
  std::span<const uint8_t> bytes;
  std::span<const uint32_t> sizes;
};

/// What text cells have shown so far. Missing ones show nothing.
struct TextTraits {
  /// Some cell's key is no int64 in its shortest form.
  bool has_other_than_integers = false;
  /// Some cell is no number under that decimal mark.
  bool defies_point = false;
  bool defies_comma = false;
  bool has_point = false;
  bool has_comma = false;

  void Add(const EventCells& cells, std::span<const std::string> missing);
};

/// What a column's cells are, and so how they are packed.
enum class CellKind : uint8_t {
  kPacked,  // They are packed already.
  kText,
  kInteger,
  kPointNumber,  // Text, which loses its separators of thousands, and has a point before its fraction.
  kCommaNumber,
};

/// These two add to the form of formats/arrow/packed_rows.h. Empty text, and any in `missing`, is null.
void PackCell(std::string_view cell, CellKind kind, std::span<const std::string> missing, std::string& packed);
/// `items` holds that many packed cells.
void PackList(std::string_view items, uint64_t count, std::string& packed);

}  // namespace serrate

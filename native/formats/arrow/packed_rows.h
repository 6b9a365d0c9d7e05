// Kept Arrow columns of any type go through the gather as text does: a string of bytes for each row.
//
// Items are packed in runs. A run starts with a count, which is twice its items, plus one if they are null. Null items
// take no more. The others follow, by their type:
//
//   bool             a byte each
//   fixed width      their values
//   text, view       each one's size as a count, and then its bytes
//   list             each one's length as a count, and then its items in runs
//   fixed-size list  all their items in runs
//   struct           each field in turn, in runs
//
// A dictionary's items are packed as its entries. A count takes 7 bits a byte, lowest first. Nothing stores this form.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/arena.h"
#include "core/column.h"
#include "formats/arrow/arrow_array.h"
#include "formats/arrow/growing_buffer.h"

namespace serrate {

/// The part of an Arrow type that decides how its buffers are laid out.
struct ArrowLayout {
  enum Kind : uint8_t { kNull, kBool, kFixedWidth, kText, kView, kList, kFixedSizeList, kStruct };
  static constexpr uint32_t kViewBytes = 16;
  static constexpr uint32_t kInlineViewBytes = 12;

  /// Throws for a format that it does not know. A map must be described as a list of structs.
  static ArrowLayout Of(const ArrowArray& array);

  Kind kind = kNull;
  /// The bytes of a value or of an offset, or the items of a fixed-size list.
  uint32_t width = 0;
};

/// An Arrow array that owns its buffers. It has no dictionary.
struct UnpackedArray {
  uint32_t length = 0;
  uint32_t null_count = 0;
  /// Empty where nothing is null.
  GrowingBuffer validity;
  GrowingBuffer offsets;
  GrowingBuffer values;
  /// The texts that do not fit in their views.
  GrowingBuffer view_texts;
  std::vector<UnpackedArray> children;
};

/// The rows [begin, end) as text leaves in the arena. Each foreign offset and index is checked as it is read, and an
/// error has its row, counted from `begin`.
Leaves PackRows(const ArrowArray& array, uint32_t begin, uint32_t end, Arena& arena);

/// Packed rows, end to end, as one array. Of `type`, only the formats and children are read. Throws where the bytes
/// are not that many rows of the type.
UnpackedArray UnpackRows(const ArrowArray& type, std::span<const uint8_t> bytes, uint32_t rows);

/// A copy of the array as `type`. That is its own type with dictionaries decoded, in any form of text or offsets.
UnpackedArray CopyAs(const ArrowArray& type, const ArrowArray& array);

}  // namespace serrate

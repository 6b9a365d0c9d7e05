#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/host_device.h"
#include "formats/arrow/arrow_array.h"
#include "formats/rows/row_field.h"

namespace serrate {

/// A checked copy of the items of one field, which no caller can change or take away.
struct RowArray {
  bool IsValid(uint32_t item) const { return validity.empty() || validity[item] != 0; }

  template <class T>
  T At(uint32_t item) const {
    return LoadUnaligned<T>(values.data() + size_t{item} * sizeof(T));
  }

  template <class T>
  std::span<const T> Items() const {
    return {reinterpret_cast<const T*>(values.data()), length};
  }

  /// An integer of 1, 2, 4 or 8 bytes.
  int64_t SignedAt(uint32_t item, uint32_t width) const {
    return width == 4   ? At<int32_t>(item)
           : width == 8 ? At<int64_t>(item)
           : width == 2 ? At<int16_t>(item)
                        : At<int8_t>(item);
  }

  uint64_t UnsignedAt(uint32_t item, uint32_t width) const {
    return static_cast<uint64_t>(SignedAt(item, width)) & (UINT64_MAX >> (64 - 8 * width));
  }

  std::string_view FixedAt(uint32_t item, size_t width) const {
    return {reinterpret_cast<const char*>(values.data()) + item * width, width};
  }

  std::string_view BytesAt(uint32_t item) const {
    return {reinterpret_cast<const char*>(values.data()) + offsets[item], offsets[item + 1] - offsets[item]};
  }

  /// Of a list: the one that holds an item of its child.
  uint32_t ListOf(uint32_t child_item) const;

  uint32_t length = 0;
  /// A byte an item. Empty where nothing is null.
  std::vector<uint8_t> validity;
  std::vector<uint32_t> offsets = {0};
  /// A bool takes a byte.
  std::vector<uint8_t> values;
  std::vector<RowArray> children;
};

/// Borrowed rows of one column. It has no dictionaries, views or fixed-size lists, and a map is a list of structs. The
/// format "+c" is one list, of all the items of all its children.
struct GivenColumn {
  ArrowArray array;
  /// The item that is row 0.
  uint32_t first = 0;
  /// Where not 0, the values lie among those of other columns: `run` of them at every `stride`. They have 4 bytes.
  uint32_t run = 0;
  uint32_t stride = 0;
};

/// Rows that are encoded together. It keeps its memory from one use to the next. For one thread at a time.
class RowGroup {
 public:
  /// A group holds at least one row, whatever its size.
  struct Limits {
    uint32_t rows;
    uint64_t size_bytes;
  };

  struct Appended {
    uint32_t rows;
    bool is_full;
  };

  /// Copies up to a few MiB of the rows [begin, end), of which there must be some. Where the group becomes full follows
  /// from the rows alone. An error's `input` is the place of its column.
  Appended Append(std::span<const RowField> fields, std::span<const GivenColumn> given, uint32_t begin, uint32_t end,
                  Limits limits);
  /// Throws where text is not UTF-8, with the row in the group.
  void CheckText(std::span<const RowField> fields) const;
  void Clear();

  uint32_t rows() const { return rows_; }
  const std::vector<RowArray>& columns() const { return columns_; }

 private:
  std::vector<RowArray> columns_;
  uint32_t rows_ = 0;
  uint64_t size_bytes_ = 0;
};

}  // namespace serrate
